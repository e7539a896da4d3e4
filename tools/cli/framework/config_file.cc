#include "tools/cli/framework/config_file.h"

#include <toml++/toml.h>

#include <algorithm>

#include "base/files.h"

namespace retick::cli {
namespace {

Result<std::string> value_text(const toml::node& node, const Option& option) {
  if (option.type == Type::flag) {
    if (!node.is_boolean()) return fail("write true or false, without quotes");
    return node.as_boolean()->get() ? "true" : "false";
  }
  const bool counts = option.type == Type::number || option.type == Type::size;
  if (counts && node.is_integer()) return std::to_string(node.as_integer()->get());
  if (option.type == Type::number) return fail("write a whole number, without quotes");
  if (!node.is_string()) return fail("write a {} in quotes", option.value);
  return node.as_string()->get();
}

Outcome<toml::table> parse_file(const std::filesystem::path& file) {
  RETICK_LET(text, as_option("config", read_file(file)));
  try {
    return toml::parse(text, file.string());
  } catch (const toml::parse_error& error) {
    return misuse("", "{}:{}: {}", file.string(), error.source().begin.line, error.description());
  }
}

}  // namespace

Outcome<> read_config_file(const std::filesystem::path& file, std::span<const Option* const> allowed,
                           Arguments& arguments) {
  RETICK_LET(table, parse_file(file));
  std::vector<std::string> keys;
  for (const Option* option : allowed) keys.push_back(field_name(*option));

  for (const auto& [key, node] : table) {
    const std::string origin = fmt::format("{}:{}: {}", file.string(), key.source().begin.line, key.str());
    const auto known = std::ranges::find(keys, key.str());
    if (known == keys.end()) {
      return misuse("", "{}: unknown key; {}", origin,
                    suggest(key.str(), std::vector<std::string_view>(keys.begin(), keys.end())));
    }
    const Option& option = *allowed[known - keys.begin()];
    Result<std::string> text = value_text(node, option);
    if (!text) return misuse("", "{}: {}", origin, text.error().message);
    const bool is_path = option.value == "DIR" || option.value == "FILE";
    if (is_path && !text->empty()) text = (file.parent_path() / *text).string();

    // A value that a flag overrides today is checked too, so that it does not surprise anyone later.
    Arguments overridden;
    RETICK_TRY((arguments.has(option.name) ? overridden : arguments).set(option, {*text}, origin));
  }
  return {};
}

}  // namespace retick::cli
