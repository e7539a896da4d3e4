#include "base/time_text.h"
#include "base/utf8.h"
#include "tools/cli/client/listing.h"
#include "tools/cli/commands/commands.h"
#include "tools/cli/commands/job_keys.h"
#include "tools/cli/commands/shared.h"

namespace retick::cli {
namespace {

std::string job_path(const Arguments& arguments) { return api_path({"jobs", arguments.text("NAME")}); }

std::string what_is_next(const Arguments& arguments, const Object& job) {
  const std::string name = shell_word(text_at(job, "name"));
  const std::string state = text_at(job, "state");
  if (state == "paused") return fmt::format("It is paused until `{}`.", command_hint(arguments, "job resume " + name));
  if (state == "held") return "All jobs are held after a restore; `retick release` lets them fire.";
  if (state == "group_paused") {
    return fmt::format("Its group is paused until `{}`.",
                       command_hint(arguments, "group resume " + shell_word(text_at(job, "group"))));
  }
  if (instant_at(job, "next")) return fmt::format("Next run: {}.", moment_at(job, "next", text_at(job, "zone")));
  if (state == "finished") return "Its schedule has no time left, so it runs only by hand.";
  if (job.contains("delay")) return fmt::format("Next run: {} after the present one ends.", text_at(job, "delay"));
  if (job.contains("after")) return fmt::format("It runs after {}.", text_at(job, "after"));
  return fmt::format("It has no schedule; run it with `{}`.", command_hint(arguments, "job run " + name));
}

Outcome<> confirm_saved(const Arguments& arguments, Client& client, const Object& job, std::string_view verb) {
  RETICK_TRY(
      confirm(arguments, job, fmt::format("{} job {}. {}", verb, text_at(job, "name"), what_is_next(arguments, job))));
  if (const std::string warning = text_at(job, "warning"); !warning.empty()) note("Warning: {}", warning);
  if (text_at(job, "state") == "active") note_if_no_executor(arguments, client, text_at(job, "group"));
  return {};
}

Outcome<> add_job(const Arguments& arguments) {
  if (!is_utf8(arguments.text("NAME"))) return misuse("NAME", "it is not UTF-8 text");
  RETICK_LET(keys, job_keys(arguments, {}));
  keys["name"] = arguments.text("NAME");
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(job, client.call("POST", api_path({"jobs"}), keys));
  return confirm_saved(arguments, client, job, "Added");
}

Outcome<> edit(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(present, builds_on_present_job(arguments) ? client.get(job_path(arguments)) : Object());
  RETICK_LET(keys, job_keys(arguments, present));
  if (arguments.has("name")) keys["name"] = arguments.text("name");
  if (keys.empty()) return misuse("", "give a flag to change, or --unset KEY; see `retick job edit --help`");
  RETICK_LET(job, client.call("PATCH", job_path(arguments), keys));
  return confirm_saved(arguments, client, job, "Changed");
}

std::string schedule_of(const Object& job) {
  if (job.contains("cron")) return text_at(job, "cron");
  if (job.contains("at")) return "once";
  for (const std::string_view key : {"every", "delay", "after"}) {
    if (job.contains(key)) return fmt::format("{} {}", key, text_at(job, key));
  }
  return "by hand";
}

std::string action_of(const Object& job) {
  constexpr std::size_t kSizeMax = 48;
  if (job.contains("script")) return text_at(job, "language") + " script";
  if (job.contains("handler")) return "handler " + text_at(job, "handler");
  std::string text = text_at(object_at(job, "http"), "url");
  if (text.empty()) text = text_at(job, job.contains("http") ? "http" : "shell");
  return shortened(text, kSizeMax);
}

Row job_row(const Object& job) {
  const std::string zone = text_at(job, "zone");
  const std::string state = text_at(job, "state") + (text_at(job, "warning").empty() ? "" : " (warning)");
  return {text_at(job, "name"), text_at(job, "group"), state, schedule_of(job), time_at(job, "next", zone), zone,
          action_of(job)};
}

Outcome<> list_jobs(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  const bool filtered = arguments.has("group") || arguments.has("search");
  const std::string example = command_hint(arguments, "job add hello --every 10s --shell 'echo hello'");
  return print_list(
      arguments, api_pages(client, "jobs", {{"group", arguments.text("group")}, {"search", arguments.text("search")}}),
      {.headings = {"NAME", "GROUP", "STATE", "SCHEDULE", "NEXT", "ZONE", "ACTION"},
       .row = job_row,
       .if_empty = filtered ? "No job matches." : "There are no jobs yet. Add one with: " + example});
}

Outcome<> show_job(const Arguments& arguments) {
  RETICK_LET(job, call_once(arguments, "GET", job_path(arguments)));
  const std::string script = arguments.json() ? "" : text_at(job, "script");
  if (!script.empty()) job.stable_erase("script");
  RETICK_TRY(print_item(arguments, job, text_at(job, "zone")));
  if (!script.empty()) write_text('\n' + script + (script.ends_with('\n') ? "" : "\n"));
  return {};
}

Outcome<> pause_job(const Arguments& arguments) {
  RETICK_LET(job, call_once(arguments, "POST", job_path(arguments) + "/pause"));
  return confirm(arguments, job,
                 fmt::format("Paused job {}. Runs under way go on; slots until it is resumed are not caught up.",
                             arguments.text("NAME")));
}

Outcome<> resume_job(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(job, client.call("POST", job_path(arguments) + "/resume"));
  return confirm_saved(arguments, client, job, "Resumed");
}

Outcome<> remove_job(const Arguments& arguments) {
  return remove_item(
      arguments, "jobs",
      fmt::format("Removed job {}. Its history stays in `runs`, `audit` and `why`.", arguments.text("NAME")));
}

Outcome<> backfill(const Arguments& arguments) {
  RETICK_LET(client, Client::open(arguments));
  RETICK_LET(job, client.get(job_path(arguments)));
  const std::string zone = arguments.zone(text_at(job, "zone"));
  RETICK_LET(from, arguments.instant("from", zone));
  RETICK_LET(to, arguments.instant("to", zone));
  RETICK_LET(answer, client.call("POST", job_path(arguments) + "/backfill",
                                 {{"from", format_instant(from)}, {"to", format_instant(to)}}));
  RETICK_TRY(confirm(
      arguments, answer,
      fmt::format("Backfilling {} of {}, oldest first, from {} to {} {}.", count_of(number_at(answer, "slots"), "slot"),
                  arguments.text("NAME"), local_time(from, zone), local_time(to, zone), zone)));
  note_if_no_executor(arguments, client, text_at(job, "group"));
  return {};
}

std::vector<Option> with_keys(std::vector<Option> options) {
  options.insert(options.end(), job_key_options().begin(), job_key_options().end());
  return options;
}

std::vector<Command> job_commands() {
  return {
      {.name = "add",
       .summary = "Add a job",
       .examples = "retick job add hello --every 10s --shell 'echo hello'\n"
                   "retick job add backup --cron '0 2 * * *' --zone Europe/Berlin --shell ./backup.sh --retries 3\n"
                   "retick job add report --after backup --script-file report.py --language python\n"
                   "retick job add ping --every 1m --http http://127.0.0.1:9000/ping --http-method POST",
       .options = with_keys({kJobArgument}),
       .run = add_job},
      {.name = "list",
       .summary = "List the jobs and when they run next",
       .examples = "retick job list\nretick job list --group billing --search invoice --json",
       .options = {{"group", "NAME", "Only this group's"},
                   {"search", "TEXT", "Only those with this in their name"},
                   kLimitOption},
       .run = list_jobs},
      {.name = "show",
       .summary = "Show all of a job's settings",
       .examples = "retick job show backup",
       .options = {kJobArgument},
       .run = show_job},
      {.name = "edit",
       .summary = "Change a job",
       .details = "What is not named stays as it is. A new schedule or action replaces the old one.",
       .examples = "retick job edit backup --cron '0 3 * * *'\nretick job edit backup --unset timeout --retries 1",
       .options = with_keys({required_argument("NAME", "The job"),
                             {"name", "NEW", "Rename it"},
                             {"unset", "KEY", "Put a key back to its default; repeatable", Type::list}}),
       .run = edit},
      job_run_command(),
      {.name = "pause",
       .summary = "Stop a job from firing",
       .examples = "retick job pause backup",
       .options = {kJobArgument},
       .run = pause_job},
      {.name = "resume",
       .summary = "Let a paused job fire again, from now on",
       .examples = "retick job resume backup",
       .options = {kJobArgument},
       .run = resume_job},
      {.name = "remove",
       .summary = "Remove a job, and keep its history",
       .examples = "retick job remove backup",
       .options = {kJobArgument},
       .run = remove_job},
      {.name = "backfill",
       .summary = "Run a job's slots in a past range",
       .details = "Each run has its slot's planned time. Slots that ran before run again.",
       .examples = "retick job backfill report --from 2027-01-01 --to '2027-01-07 23:59'\n"
                   "retick job backfill sync --from '2h ago' --to now",
       .options = {kJobArgument,
                   {.name = "from", .value = "TIME", .help = "The start, included", .required = true},
                   {.name = "to", .value = "TIME", .help = "The end, included", .required = true},
                   kZoneOption},
       .run = backfill},
  };
}

}  // namespace

Command job_command() {
  Command job{.name = "job",
              .summary = "Add, change and run jobs",
              .examples = "retick job add hello --every 10s --shell 'echo hello'\nretick job run hello --wait",
              .commands = job_commands()};
  for (Command& command : job_script_commands()) job.commands.push_back(std::move(command));
  return job;
}

}  // namespace retick::cli
