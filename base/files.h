#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>

#include "base/result.h"

namespace retick {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

// "cannot VERB PATH: what errno says".
std::unexpected<Error> fail_errno(std::string_view verb, const std::filesystem::path& path);

Result<std::string> read_file(const std::filesystem::path& path);
Result<> write_all(const Fd& file, std::string_view bytes, const std::filesystem::path& path);
Result<> sync_folder(const std::filesystem::path& folder);

// After a crash the file has its old contents or the new, never a part. Only the owner can read it.
Result<> replace_file(const std::filesystem::path& path, std::string_view contents);

// Makes the folder, for its owner alone, and any missing parents.
Result<> make_private_folder(const std::filesystem::path& folder);

// Holds `folder`/lock until the Fd closes or the process ends. An empty Fd means that another process holds it.
Result<Fd> try_lock_folder(const std::filesystem::path& folder);

// Each executor takes a descriptor or more, and the usual soft limit is 1,024.
void raise_descriptor_limit();

}  // namespace retick
