#include "tests/world/commands.h"

#include <iomanip>
#include <sstream>

#include "base/time_text.h"
#include "server/commands/calendars.h"
#include "server/commands/groups.h"
#include "server/commands/job_control.h"
#include "server/commands/job_definitions.h"
#include "server/commands/xxl_groups.h"
#include "server/commands/zones.h"
#include "server/sessions/frames.h"

namespace retick {
namespace {

// verb [subject [object]] key=value key="a b"
struct Words {
  explicit Words(std::string_view line) {
    std::istringstream input{std::string(line)};
    for (std::string word; input >> std::ws, !input.eof(); word.clear()) {
      while (input.peek() != EOF && input.peek() != ' ' && input.peek() != '=') word += static_cast<char>(input.get());
      if (input.peek() == '=') {
        input.ignore() >> std::quoted(keys[word]);
      } else {
        plain.push_back(word);
      }
    }
    plain.resize(3);
  }

  const std::string& verb() const { return plain[0]; }
  const std::string& subject() const { return plain[1]; }
  const std::string& object() const { return plain[2]; }
  std::optional<std::string> operator[](const std::string& key) const {
    return keys.contains(key) ? std::optional(keys.at(key)) : std::nullopt;
  }
  std::vector<std::string> list(const std::string& key) const {
    std::vector<std::string> items;
    std::istringstream input((*this)[key].value_or(""));
    for (std::string item; std::getline(input, item, ',');) items.push_back(item);
    return items;
  }

  std::vector<std::string> plain;
  std::map<std::string, std::string> keys;
};

Millis duration(const std::string& text) {
  return text == "never" ? ScriptedExecutor::kForEver : parse_duration(text).value();
}

template <typename Enum>
Enum value_named(std::string_view name, const char* const* names) {
  for (std::size_t value = 0; names[value] != nullptr; ++value) {
    if (name == names[value]) return static_cast<Enum>(value);
  }
  throw std::invalid_argument(fmt::format("no value '{}'", name));
}

Status status_named(std::string_view name) { return value_named<Status>(name, EnumNamesStatus()); }

Admitted<JobSettings> settings_of(const Words& words) {
  JobSettings settings;
  for (const auto& [name, text] : words.keys) {
    RETICK_LET(key, job_key(name));
    JobSetting& setting = settings.emplace_back(key, text);
    if (key->type == JobKey::Type::flag) setting.value = text == "true";
    if (key->type == JobKey::Type::number) setting.value = std::int64_t{std::stoll(text)};
    if (key->type == JobKey::Type::names) setting.value = words.list(name);
    if (text == "none") setting.value = std::monostate();
  }
  return settings;
}

Admitted<> add_jobs(Admission& admission, Words words) {
  const int count = std::stoi(words["count"].value_or("0"));
  words.keys.erase("count");
  words.keys.insert({{"handler", "work"}, {"zone", "UTC"}});
  std::vector<NewJob> jobs;
  for (int number = 1; number <= std::max(count, 1); ++number) {
    words.keys["name"] = words.subject() + (count == 0 ? "" : std::to_string(number));
    RETICK_LET(settings, settings_of(words));
    RETICK_LET(job, prepare_job(std::move(settings), admission.now()));
    jobs.push_back(std::move(job));
  }
  RETICK_TRY(create_jobs(admission, jobs));
  return {};
}

Admitted<> job_command(Admission& admission, const Words& words) {
  const std::string& verb = words.verb();
  RETICK_LET(job, job_named(admission.state(), words.subject()));
  if (verb == "edit") {
    RETICK_LET(settings, settings_of(words));
    return edit_job(admission, *job, std::move(settings));
  }
  if (verb == "remove") return remove_job(admission, *job);
  if (verb == "run") {
    RETICK_TRY(run_job(admission, *job, {words["param"], words["executor"]}));
  } else if (verb == "backfill") {
    RETICK_TRY(backfill_job(admission, *job, *words["from"], *words["to"]));
  } else if (verb == "pause" || verb == "resume") {
    pause_job(admission, *job, verb == "pause");
  } else {
    throw std::invalid_argument(fmt::format("no command '{}'", verb));
  }
  return {};
}

// As remove_group(), but for the tokens, which need a data folder.
Admitted<> remove_idle_group(Admission& admission, std::string_view name) {
  RETICK_LET(group, group_named(admission.state(), name));
  if (group->jobs > 0 || count_connected(admission.state(), group->id) > 0) return conflict("", "the group is in use");
  admission.submit([&](auto& builder) { return command::CreateRemoveGroup(builder, group->id); });
  return {};
}

Admitted<> operator_command(Scheduler& scheduler, const Words& words) {
  Admission admission(scheduler, "admin");
  const State& state = admission.state();
  const std::string& verb = words.verb();
  if (verb == "add") return add_jobs(admission, words);
  if (verb == "remove-group") return remove_idle_group(admission, words.subject());
  if (verb == "release") {
    admission.submit([](auto& builder) { return command::CreateRelease(builder); });
  } else if (verb == "add-group") {
    RETICK_TRY(words["xxl"] ? add_xxl_group(admission, words.subject(), {}) : add_group(admission, words.subject()));
  } else if (verb == "pause-group" || verb == "resume-group") {
    RETICK_LET(group, group_named(state, words.subject()));
    pause_group(admission, *group, verb == "pause-group");
  } else if (verb == "drain" || verb == "undrain") {
    for (const ExecutorId id :
         state.executors.ids([&](const Executor& known) { return known.name == words.subject(); })) {
      drain_executor(admission, state.executors[id], verb == "drain");
    }
  } else if (verb == "calendar") {
    RETICK_LET(calendar, read_calendar(words.list("exclude"), words.list("extra")));
    return set_calendar(admission, words.subject(), calendar);
  } else if (verb == "zone") {
    submit_zone(admission, words.subject(), load_host_zone(*words["like"]).value());
  } else if (verb == "trace") {
    const Run& run = state.runs[RunId{std::stoull(words.subject())}];
    scheduler.submit(Event::of(event::Traced(run.id, run.job, value_named<Reason>(words.object(), EnumNamesReason()))));
  } else if (verb == "kill") {
    RETICK_TRY(kill_run(admission, RunId{std::stoull(words.subject())}));
  } else {
    return job_command(admission, words);
  }
  return {};
}

void set_manner(ScriptedExecutor::Manner& manner, const Words& words) {
  if (const auto group = words["group"]) manner.group = *group;
  if (const auto capacity = words["capacity"]) manner.capacity = static_cast<std::uint32_t>(std::stoul(*capacity));
  if (const auto time = words["answers"]) manner.answers_in = duration(*time);
  if (const auto time = words["takes"]) manner.takes = duration(*time);
  if (const auto result = words["result"]) manner.result = status_named(*result);
  if (const auto stops = words["stops"]) manner.obeys_stops = *stops == "obey";
}

void executor_command(World::Host& host, const Words& words) {
  const std::string& what = words.object();
  set_manner(host.executor.manner, words);
  if (what == "drops" || what == "dies" || what == "reboots") {
    if (host.wire) host.wire->cut();
    host.online = false;
    what == "drops" ? host.executor.hang_up() : host.executor.restart(what == "reboots");
  } else if (what == "returns") {
    host.online = host.dials_now = true;
    host.executor.manner.frozen = false;
  } else if (what == "freezes") {
    host.executor.manner.frozen = true;
  } else if (what == "clogs") {
    host.executor.manner.frozen = true;
    Outbox nothing;
    const std::vector<std::uint8_t> padding(std::size_t{2} << 20U);
    host.server_end->send(Bytes{FrameWriter().orders(State(), nothing), padding}.view());
  } else if (what == "leaves") {
    host.executor.leave();
  } else if (!what.empty()) {
    throw std::invalid_argument(fmt::format("an executor cannot '{}'", what));
  }
}

void finish(World& world, const Words& words) {
  const Status status = words.object().empty() ? Status::succeeded : status_named(words.object());
  for (auto& [name, host] : world.hosts()) {
    if (host.executor.finish(RunId{std::stoull(words.subject())}, status, words["message"].value_or(""))) return;
  }
  throw std::invalid_argument(fmt::format("run {} is not going", words.subject()));
}

void start(World& world, const Words& words) {
  if (const auto size = words["fast_pool"])
    world.settings.pool_sizes[0] = static_cast<std::uint32_t>(std::stoul(*size));
  if (const auto size = words["slow_pool"])
    world.settings.pool_sizes[1] = static_cast<std::uint32_t>(std::stoul(*size));
  world.start_server();
}

bool world_command(World& world, const Words& words) {
  const std::string& verb = words.verb();
  if (verb == "executor") {
    executor_command(world.host(words.subject()), words);
  } else if (verb == "finish") {
    finish(world, words);
  } else if (verb == "start") {
    start(world, words);
  } else if (verb == "stop") {
    world.stop_server();
  } else if (verb == "crash") {
    world.crash_server(words.subject() == "synced");
  } else if (verb == "backup") {
    world.back_up();
  } else if (verb == "restore") {
    world.restore();
  } else if (verb == "freeze") {
    world.clock.advance(duration(words.subject()));
    world.clock.step_wall(duration(words["with_step"].value_or("0")));
  } else if (verb == "disk") {
    world.disk_stalled = words.subject() == "stalls";
  } else if (verb == "clock") {
    world.clock.step_wall(duration(words.subject().substr(1)) * (words.subject()[0] == '-' ? -1 : 1));
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string steer(World& world, std::string_view line) {
  if (world_command(world, Words(line))) return {};
  if (!world.is_up() || !world.scheduler().accepting()) return "the server takes no commands now";
  return operate(world.scheduler(), line);
}

std::string operate(Scheduler& scheduler, std::string_view line) {
  const Admitted<> admitted = operator_command(scheduler, Words(line));
  return admitted ? std::string() : admitted.error().text();
}

}  // namespace retick
