// What an import has to say. docs/xxl-job-migration.md lists the codes.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace retick::xxl_import {

enum class Level : std::uint8_t {
  failed,   // Something was not carried over.
  warning,  // It was, and will behave differently.
  note,
};

// What became of a row.
enum class Fate : std::uint8_t { created, updated, unchanged, failed };

struct Subject {
  std::string_view kind;  // "group", "job" or "user".
  std::uint32_t id = 0;   // In the old centre.
  std::string name;
};

struct Finding {
  Subject subject;
  Level level = Level::note;
  std::string_view code;
  std::string message;  // It does not name the subject, so that findings with one message can be shown together.
};

// The code of the one warning that stops a release.
inline constexpr std::string_view kWrongZone = "wrong_zone";

using Findings = std::vector<Finding>;

// Takes the findings on one subject.
class Reporter {
 public:
  Reporter(Findings& findings, Subject subject) : findings_(findings), subject_(std::move(subject)) {}

  void add(Level level, std::string_view code, std::string message) {
    findings_.push_back({subject_, level, code, std::move(message)});
  }
  Fate fail(std::string_view code, std::string message) {
    add(Level::failed, code, std::move(message));
    return Fate::failed;
  }

 private:
  Findings& findings_;
  Subject subject_;
};

}  // namespace retick::xxl_import
