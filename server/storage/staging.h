// A journal that is put together out of sight, inside the folder that it is for, and then takes its place in one step.
#pragma once

#include <filesystem>
#include <string>

#include "base/files.h"
#include "journal/care/copy.h"
#include "journal/folder.h"

namespace retick {

// Holds the folder's lock. Destroyed before install(), it leaves the folder's files as they were.
class Staging {
 public:
  // Makes the folder if need be, and drops what an interrupted Staging has left.
  static Result<Staging> create(const std::filesystem::path& folder);
  // The same, but refuses a folder that holds anything else.
  static Result<Staging> create_in_empty(const std::filesystem::path& folder);
  Staging(Staging&&) = default;
  ~Staging();

  std::filesystem::path path() const { return staging_folder(folder_); }
  Result<> clear() const;

  // Journals that whatever followed its end is unknown, which holds all jobs. Checks all of it first.
  Result<> record_restore(const std::string& source, bool salvaged) const;

  // Replaces the folder's files with its own. The journal's file decides: all that it needs is there before it.
  Result<> install();

 private:
  Staging(std::filesystem::path folder, Fd lock) : folder_(std::move(folder)), lock_(std::move(lock)) {}

  std::filesystem::path folder_;
  Fd lock_;
};

// The names in a folder, sorted; none if it does not exist.
Result<std::vector<std::string>> names_in(const std::filesystem::path& folder);

// "cannot VERB PATH: cause", if there is an error.
Result<> check_done(const std::error_code& error, std::string_view verb, const std::filesystem::path& path);

// Whether that is the name of the history's index, or of a part of it.
inline bool is_index_name(std::string_view name) { return name.starts_with("history."); }

}  // namespace retick
