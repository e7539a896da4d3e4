#include "tools/cli/commands/job_keys.h"

#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/files.h"
#include "base/time_text.h"
#include "base/utf8.h"

namespace retick::cli {
namespace {

constexpr std::string_view kHttpPrefix = "http.";

// A value of TIME is read here, in the job's zone.
constexpr std::array kKeys{
    Option{.name = "cron",
           .value = "EXPR",
           .help = "Unix (5 fields) or Quartz (6 or 7, seconds first)",
           .heading = "When (at most one of cron, every, delay and at; with none it runs by hand or after others)"},
    Option{"every", "DURATION", "At a fixed rate: 250ms, 90s, 1h30m"},
    Option{"delay", "DURATION", "This long after the previous run has ended"},
    Option{"at", "TIME", "Once: '2027-03-01 09:00', 09:00, 'in 10m'"},
    Option{"zone", "ZONE", "An IANA time zone (default: the server's)", Type::zone},
    Option{"start", "TIME", "No slot before this"},
    Option{"end", "TIME", "No slot after this"},
    Option{"calendar", "NAME", "Excluded and extra days; see `retick calendar`"},
    Option{"jitter", "DURATION", "Start each slot up to this much later"},
    Option{"misfire", "POLICY", "For missed slots: once (default), skip or all"},
    Option{"misfire-limit", "N", "With all: catch up on the latest N (default 100)", Type::number},
    Option{"after", "JOB", "Run when this job has succeeded; repeatable", Type::list},
    Option{"after-mode", "MODE", "With several: any (default) or all"},
    Option{"paused", "", "Do not fire until resumed", Type::flag},
    Option{"pause-scope", "SCOPE", "What a pause stops: all (default), or only the schedule"},

    Option{.name = "shell",
           .value = "COMMAND",
           .help = "A shell command",
           .heading = "What (one of shell, script, http and handler)"},
    Option{"script", "TEXT", "A script, kept with its earlier versions"},
    Option{
        .name = "script-file", .value = "FILE", .help = "The same from a file; - is standard input", .field = "script"},
    Option{"language", "NAME",
           "shell, python, node, php, powershell; on XXL-JOB also groovy, python2 (default: by the file's extension, "
           "or shell)"},
    Option{"remark", "TEXT", "A note on this version of the script"},
    Option{.name = "http-method", .value = "METHOD", .help = "Such as POST", .field = "http.method"},
    Option{.name = "http-header",
           .value = "'NAME: VALUE'",
           .help = "Repeatable; 'NAME:' removes one",
           .type = Type::list,
           .field = "http.headers"},
    Option{.name = "http-body", .value = "TEXT", .help = "The request's body", .field = "http.body"},
    Option{.name = "http-accept",
           .value = "STATUS",
           .help = "Means success (default: 200 to 299); repeatable",
           .type = Type::list,
           .field = "http.accept"},
    Option{.name = "http-ca-file",
           .value = "FILE",
           .help = "Certificates to trust, on the executor's host",
           .field = "http.ca_file"},
    Option{.name = "http-insecure", .help = "Skip certificate checks", .type = Type::flag, .field = "http.insecure"},
    Option{"http", "URL", "An HTTP request, shaped by the flags above"},
    Option{"handler", "NAME", "A handler that an executor has registered"},
    Option{"param", "TEXT", "Passed to each run; {{due}} is the planned time"},

    Option{.name = "group", .value = "NAME", .help = "The group of executors (default: default)", .heading = "Where"},
    Option{"route", "ROUTE",
           "round (default), first, last, random, hash, lfu, lru, failover, busyover, least-loaded, broadcast"},
    Option{"shards", "N", "With broadcast: N shards, not one for each executor", Type::number},

    Option{.name = "overlap",
           .value = "POLICY",
           .help = "If the last run is still going: queue (default), skip, replace or allow",
           .heading = "How"},
    Option{"overlap-scope", "SCOPE", "Judged across the group (default) or for each executor"},
    Option{"queue-depth", "N", "With queue: how many may wait (default 10)", Type::number},
    Option{"timeout", "DURATION", "End a run that takes longer"},
    Option{"retries", "N", "Further attempts after a failure (default 0)", Type::number},
    Option{"retry-delay", "DURATION", "The wait before a retry"},
    Option{"retry-backoff", "KIND", "fixed (default) or exponential"},
    Option{"retry-delay-max", "DURATION", "Where exponential waits stop growing (default 1h)"},
    Option{"retry-lost", "", "Also retry a lost run, which may still be working", Type::flag},

    Option{.name = "description", .value = "TEXT", .help = "What the job is for", .heading = "Notes"},
    Option{"owner", "TEXT", "Who answers for it"},
    Option{"alarm-email", "TEXT", "XXL-JOB's list of addresses; it is kept, and nothing is sent to it"},
};

Outcome<json::value> checked_text(std::string_view option, std::string_view text) {
  if (!is_utf8(text)) return misuse(option, "it is not UTF-8 text; convert it, for example with iconv");
  return json::value(text);
}

Outcome<json::value> read_time(const Arguments& arguments, std::string_view option, std::string_view zone) {
  // A bare time of day is otherwise the latest one, but a job looks ahead.
  const std::string text = arguments.text(option);
  const bool time_of_day = text.contains(':') && !text.contains('-');
  RETICK_LET(time, as_option(option, parse_instant(text, zone, now() + std::chrono::days{time_of_day ? 1 : 0})));
  return json::value(format_instant(time));
}

Outcome<json::value> read_headers(std::span<const std::string> lines, const Object& http) {
  Object headers = object_at(http, "headers");
  for (const std::string_view line : lines) {
    const std::size_t colon = line.find(':');
    if (colon == std::string_view::npos) return misuse("http-header", "write each like 'Accept: text/plain'");
    RETICK_TRY(checked_text("http-header", line));
    const std::size_t value = line.find_first_not_of(' ', colon + 1);
    if (value == std::string_view::npos) {
      headers.erase(line.substr(0, colon));
    } else {
      headers[line.substr(0, colon)] = line.substr(value);
    }
  }
  return headers;
}

Outcome<json::value> read_list(const Option& option, std::span<const std::string> words) {
  json::array items;
  for (const std::string& word : words) {
    if (option.value == "STATUS") {
      unsigned status = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), status);
      if (error != std::errc() || *end != '\0') return misuse(option.name, "{} is not a status like 204", quote(word));
      items.emplace_back(status);
    } else {
      RETICK_LET(text, checked_text(option.name, word));
      items.push_back(text);
    }
  }
  return items;
}

Outcome<json::value> read_key(const Arguments& arguments, const Option& option, std::string_view zone,
                              const Object& http) {
  const std::string text = arguments.text(option.name);
  if (option.name == "script-file") {
    if (arguments.has("script")) return misuse("", "give --script or --script-file, not both");
    RETICK_LET(script, as_option(option.name, read_file(text == "-" ? "/dev/stdin" : text)));
    return checked_text(option.name, script);
  }
  if (option.name == "http-header") return read_headers(arguments.list(option.name), http);
  if (option.value == "TIME") return read_time(arguments, option.name, zone);
  if (option.type == Type::list) return read_list(option, arguments.list(option.name));
  if (option.type == Type::flag) return json::value(arguments.flag(option.name));
  if (option.type == Type::number) return json::value(arguments.number(option.name));
  return checked_text(option.name, text);
}

Outcome<const Option*> key_to_unset(const Arguments& arguments, std::string name) {
  std::ranges::replace(name, '_', '-');
  const auto* key = std::ranges::find(kKeys, name, &Option::name);
  if (key == kKeys.end()) {
    std::array<std::string_view, kKeys.size()> names;
    std::ranges::transform(kKeys, names.begin(), &Option::name);
    return misuse("unset", "a job has no key {}; {}", quote(name), suggest(name, names));
  }
  if (arguments.has(name)) return misuse("unset", "{} is also set by --{}; keep one", name, name);
  return key;
}

// Empty if the name does not say.
std::string_view language_of(std::string_view file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kExtensions{{{".sh", "shell"},
                                                                                      {".py", "python"},
                                                                                      {".js", "node"},
                                                                                      {".php", "php"},
                                                                                      {".ps1", "powershell"},
                                                                                      {".groovy", "groovy"}}};
  for (const auto& [extension, language] : kExtensions) {
    if (boost::iends_with(file, extension)) return language;
  }
  return {};
}

Object present_http(const Object& job) {
  const json::value* http = job.if_contains("http");
  if (http == nullptr) return {};
  return http->is_object() ? http->get_object() : Object{{"url", *http}};
}

}  // namespace

std::span<const Option> job_key_options() { return kKeys; }

bool builds_on_present_job(const Arguments& arguments) {
  return arguments.has("unset") || std::ranges::any_of(kKeys, [&](const Option& option) {
           return arguments.has(option.name) && (option.value == "TIME" || option.name.starts_with("http"));
         });
}

Outcome<Object> job_keys(const Arguments& arguments, const Object& present) {
  const std::string zone = arguments.zone(text_at(present, "zone"));
  Object keys;
  Object http = present_http(present);
  bool http_changed = false;
  const auto put = [&](const Option& option, json::value value) {
    const std::string field = option.name == "http" && !value.is_null() ? "http.url" : field_name(option);
    if (!field.starts_with(kHttpPrefix)) {
      keys[field] = std::move(value);
      return;
    }
    http_changed = true;
    const std::string part = field.substr(kHttpPrefix.size());
    if (value.is_null()) {
      http.erase(part);
    } else {
      http[part] = std::move(value);
    }
  };

  for (const std::string& name : arguments.list("unset")) {
    RETICK_LET(key, key_to_unset(arguments, name));
    put(*key, nullptr);
  }
  for (const Option& option : kKeys) {
    if (!arguments.has(option.name)) continue;
    RETICK_LET(value, read_key(arguments, option, zone, http));
    put(option, std::move(value));
  }
  if (const auto language = language_of(arguments.text("script-file")); !language.empty()) {
    keys.emplace("language", language);  // Unless it is given.
  }
  if (http_changed && !http.contains("url")) return misuse("", "the --http-... flags need --http URL");
  if (http_changed) keys["http"] = std::move(http);
  return keys;
}

}  // namespace retick::cli
