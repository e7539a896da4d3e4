// Which servers a TLS client believes. By default, those whose certificate the system's store vouches for and names
// the host or IP address that was dialled.
#pragma once

#include <string>

namespace retick::tls {

struct Trust {
  std::string ca_file;  // PEM certificates to trust instead of the system's.
  bool verify = true;   // If false, any certificate will do, and so anyone on the path can read and alter the traffic.
};

}  // namespace retick::tls
