// A mock of an XXL-JOB executor on a free loopback port. It shares no code with the server's HTTP.
//
// It accepts every run and holds it, as busy, until the test reports it. Any thread may call it.
#pragma once

#include <boost/json/object.hpp>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace retick {

class XxlExecutor {
 public:
  enum class Dialect : std::uint8_t { v2_2, v2_3, v3_3, v3_5 };

  struct Options {
    std::string app = "billing";
    std::string token;  // It presents this one, and refuses any other. Empty does neither.
    Dialect dialect = Dialect::v2_3;
    std::string path = "/";  // With which its address ends.
    bool https = false;
  };

  struct Request {
    std::string name;                            // What follows its address, as in "run".
    std::map<std::string, std::string> headers;  // Names are in lower case.
    boost::json::object body;
  };

  // Gives the bytes to answer with, after which it hangs up if they have no Content-Length. None leaves the request to
  // the mock. It runs on the connection's thread.
  using Hook = std::function<std::optional<std::string>(const Request&)>;

  // `centre` is the server's URL with any context path.
  XxlExecutor(std::string centre, Options options);
  ~XxlExecutor();

  const std::string& address() const;
  std::filesystem::path certificate_file() const;

  // These return the centre's envelope.
  boost::json::object enrol() const;
  boost::json::object withdraw() const;
  boost::json::object report(std::int64_t run, int code = 200, const std::string& message = {});
  boost::json::object post(const std::string& name, const std::string& body) const;

  void on(const std::string& name, Hook hook);
  void set_log(std::int64_t run, std::string text);
  // Cuts its connections, and refuses new ones until come_up(). It keeps its port.
  void go_down();
  void come_up();

  std::vector<Request> requests(const std::string& name) const;
  // The bodies of the runs that it has accepted.
  std::vector<boost::json::object> runs() const;
  // Waits for the one with this place among them. Throws if it does not come.
  boost::json::object await_run(std::size_t place = 0) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

// A whole HTTP response, labelled as HTML, as Java's are.
std::string http_reply(const std::string& body, int status = 200);

}  // namespace retick
