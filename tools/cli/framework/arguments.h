// What the user gave a command, and where each value came from, so that an error can point there.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "tools/cli/framework/command.h"

namespace retick::cli {

class Arguments {
 public:
  // The options that may be given, which must outlive this.
  void declare(std::span<const Option> options);
  std::span<const Option* const> options() const { return options_; }

  // `origin` is "--listen", "RETICK_DATA" or "retick.toml:3: listen".
  Outcome<> set(const Option& option, std::vector<std::string> values, std::string origin);

  bool has(std::string_view name) const { return given_.contains(name); }
  bool typed(std::string_view name) const { return has(name) && origin(name).starts_with("--"); }
  bool flag(std::string_view name) const { return text(name) == "true"; }
  bool json() const { return flag("json"); }
  std::string text(std::string_view name, std::string_view fallback = {}) const;
  std::span<const std::string> list(std::string_view name) const;
  std::uint64_t number(std::string_view name, std::uint64_t fallback = 0) const;  // Also of a size, in bytes.
  Millis duration(std::string_view name, Millis fallback) const;

  // --zone, else `fallback`, else the host's.
  std::string zone(std::string_view fallback = {}) const;
  Outcome<Instant> instant(std::string_view name, std::string_view zone) const;

  // The failure's message, after the option that it blames, named as this user gave it.
  std::string explain(const Failure& failure) const;

 private:
  std::string origin(std::string_view field) const;

  struct Given {
    std::vector<std::string> values;
    std::uint64_t number = 0;
    std::string origin;
  };

  std::vector<const Option*> options_;
  std::map<std::string, Given, std::less<>> given_;
};

// "--name", or "NAME" for a positional argument.
std::string spelling(const Option& option);

// The option's name in JSON and TOML.
std::string field_name(const Option& option);

Instant now();

}  // namespace retick::cli
