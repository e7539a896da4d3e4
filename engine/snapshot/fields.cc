// Every save() takes its struct apart with a structured binding, so a new member stops this file from compiling. Add it
// to schemas/snapshot.fbs, to save() and to the load() below it; or, if it is an index, only bind it.
//
// Whatever writes to the builder is a statement of its own: the order of a call's arguments is the compiler's choice.
#include "engine/snapshot/fields.h"

namespace retick::snapshot {
namespace {

template <typename T>
using At = flatbuffers::Offset<T>;

At<flatbuffers::String> save_string(Builder& builder, const std::string& text) {
  return text.empty() ? 0 : builder.CreateString(text);
}

template <typename Scalar>
At<flatbuffers::Vector<Scalar>> save_scalars(Builder& builder, std::span<const Scalar> items) {
  return items.empty() ? 0 : builder.CreateVector(items.data(), items.size());
}
At<flatbuffers::Vector<std::uint8_t>> save_text(Builder& builder, const Text& text) {
  return save_scalars(builder, text.view().stored());
}
Text load_text(const flatbuffers::Vector<std::uint8_t>* saved) { return Text(TextView(view(saved))); }

template <typename Struct, typename Items>
At<flatbuffers::Vector<const Struct*>> save_structs(Builder& builder, const Items& items, auto convert) {
  if (items.empty()) return 0;
  Struct* saved = nullptr;
  const auto vector = builder.CreateUninitializedVectorOfStructs(items.size(), &saved);
  std::ranges::transform(items, saved, convert);
  return vector;
}

auto save_tables(Builder& builder, const auto& items, auto save_item) {
  std::vector<decltype(save_item(builder, *items.begin()))> saved;
  saved.reserve(items.size());
  for (const auto& item : items) saved.push_back(save_item(builder, item));
  return saved.empty() ? 0 : builder.CreateVector(saved);
}

template <typename Items>
Items load_all(const auto* saved, auto load_item) {
  Items items;
  if (saved == nullptr) return items;
  for (const auto* item : *saved) items.insert(items.end(), load_item(*item));
  return items;
}

template <typename Scalar>
std::vector<Scalar> load_scalars(const flatbuffers::Vector<Scalar>* saved) {
  return {view(saved).begin(), view(saved).end()};
}

Offset save_offset(const OffsetChange& change) {
  const auto& [at_s, offset_s] = change;
  return {at_s, offset_s};
}
OffsetChange load_offset(const Offset& saved) { return {saved.at_s(), saved.offset_s()}; }

using Zones = decltype(retick::Basics::zones);
At<Zone> save_zone(Builder& builder, const Zones::value_type& zone) {
  const auto name = save_string(builder, zone.first);
  return CreateZone(builder, name, save_structs<Offset>(builder, zone.second->changes(), save_offset));
}
Zones::value_type load_zone(const Zone& saved) {
  return {std::string(view(saved.name())),
          std::make_shared<retick::Zone>(load_all<std::vector<OffsetChange>>(saved.offsets(), load_offset))};
}

using Calendars = decltype(retick::Basics::calendars);
At<Calendar> save_calendar(Builder& builder, const Calendars::value_type& calendar) {
  const auto& [excluded, extra] = *calendar.second;
  const auto name = save_string(builder, calendar.first);
  const auto saved_excluded = save_scalars(builder, std::span(excluded));
  return CreateCalendar(builder, name, saved_excluded, save_scalars(builder, std::span(extra)));
}
Calendars::value_type load_calendar(const Calendar& saved) {
  return {std::string(view(saved.name())),
          std::make_shared<retick::Calendar>(load_scalars(saved.excluded()), load_scalars(saved.extra()))};
}

SlotRange save_range(const retick::SlotRange& range) {
  const auto& [first, last] = range;
  return {to_ms(first), to_ms(last)};
}
retick::SlotRange load_range(const SlotRange& saved) { return {instant(saved.first_ms()), instant(saved.last_ms())}; }

Backlog save_backlog(const retick::Backlog& backlog) {
  const auto& [slots, cause] = backlog;
  return {save_range(slots), cause};
}
retick::Backlog load_backlog(const Backlog& saved) { return {load_range(saved.slots()), saved.cause()}; }

Usage save_usage(const retick::Usage& usage) {
  const auto& [executor, count, last] = usage;
  return {count, last, executor};
}
retick::Usage load_usage(const Usage& saved) { return {saved.executor(), saved.count(), saved.last()}; }

At<ShardReport> save_report(Builder& builder, const retick::ShardReport& shard_report) {
  const auto& [job, run, shard, report] = shard_report;
  return CreateShardReport(builder, job, run, shard, save_text(builder, report));
}
retick::ShardReport load_report(const ShardReport& saved) {
  return {saved.job(), saved.run(), saved.shard(), load_text(saved.report())};
}

At<ScriptVersion> save_script(Builder& builder, const retick::ScriptVersion& script) {
  const auto& [number, saved, account, action] = script;
  const auto saved_account = save_string(builder, account);
  return CreateScriptVersion(builder, number, to_ms(saved), saved_account, save_text(builder, action));
}
retick::ScriptVersion load_script(const ScriptVersion& saved) {
  return {saved.number(), instant(saved.saved_ms()), std::string(view(saved.account())), load_text(saved.action())};
}

// Extras that have become empty are saved like those that never existed.
At<JobExtras> save_extras(Builder& builder, const retick::JobExtras& extras) {
  const auto& [slow, backlog, usage, parents_succeeded, reports, scripts] = extras;
  const auto& [slow_answers, slow_since, slow_until] = slow;
  const flatbuffers::uoffset_t size_before = builder.GetSize();
  const auto saved_backlog = save_structs<Backlog>(builder, backlog, save_backlog);
  const auto saved_usage = save_structs<Usage>(builder, usage, save_usage);
  const auto saved_parents = save_scalars(builder, std::span(parents_succeeded));
  const auto saved_reports = save_tables(builder, reports, save_report);
  const auto saved_scripts = save_tables(builder, scripts, save_script);
  if (builder.GetSize() == size_before && slow_answers == 0) return 0;
  return CreateJobExtras(builder, saved_backlog, saved_usage, saved_parents, saved_reports, saved_scripts, slow_answers,
                         to_ms(slow_since), to_ms(slow_until));
}
std::shared_ptr<retick::JobExtras> load_extras(const JobExtras& saved) {
  auto extras = std::make_shared<retick::JobExtras>();
  extras->slow = {saved.slow_answers(), elapsed(saved.slow_since_ms()), elapsed(saved.slow_until_ms())};
  extras->backlog = load_all<std::vector<retick::Backlog>>(saved.backlog(), load_backlog);
  extras->usage = load_all<std::vector<retick::Usage>>(saved.usage(), load_usage);
  extras->parents_succeeded = load_scalars(saved.parents_succeeded());
  extras->reports = load_all<std::vector<retick::ShardReport>>(saved.reports(), load_report);
  extras->scripts = load_all<std::vector<retick::ScriptVersion>>(saved.scripts(), load_script);
  return extras;
}

At<XxlGroup> save_xxl(Builder& builder, const retick::XxlGroup& xxl) {
  const auto& [number, app, title, addresses] = xxl;
  const auto saved_app = save_string(builder, app);
  const auto saved_title = save_string(builder, title);
  const auto saved_addresses =
      save_tables(builder, addresses, [](Builder& to, const std::string& address) { return to.CreateString(address); });
  return CreateXxlGroup(builder, number, saved_app, saved_title, saved_addresses);
}
std::shared_ptr<const retick::XxlGroup> load_xxl(const XxlGroup& saved) {
  return std::make_shared<const retick::XxlGroup>(saved.number(), std::string(view(saved.app())),
                                                  std::string(view(saved.title())), strings(saved.addresses()));
}

}  // namespace

At<Basics> save(Builder& builder, const retick::Basics& basics) {
  const auto& [seq, clock, journal, seed, settings, gap, resumed, restored, held, last_job, last_run, last_group,
               last_executor, zones, calendars] = basics;
  const auto& [executor_wait, pool_sizes] = settings;
  const auto& [fast_pool, slow_pool] = pool_sizes;
  const auto& [gap_reason, gap_from, gap_to, first_run_after] = gap;
  const auto saved_zones = save_tables(builder, zones, save_zone);
  const auto saved_calendars = save_tables(builder, calendars, save_calendar);
  return CreateBasics(builder, seq, &clock, journal, seed, executor_wait.count(), fast_pool, slow_pool, gap_reason,
                      to_ms(gap_from), to_ms(gap_to), first_run_after, restored, held, to_ms(resumed), last_job,
                      last_run, last_group, last_executor, saved_zones, saved_calendars);
}
void load(const Basics& saved, retick::Basics& basics) {
  basics.seq = saved.seq();
  basics.clock = *saved.clock();
  basics.journal = saved.journal();
  basics.seed = saved.seed();
  basics.settings = {Millis{saved.executor_wait_ms()}, {saved.fast_pool(), saved.slow_pool()}};
  basics.gap = {saved.gap_reason(), instant(saved.gap_from_ms()), instant(saved.gap_to_ms()),
                saved.gap_first_run_after()};
  basics.restored = saved.restored();
  basics.held = saved.held();
  basics.resumed = elapsed(saved.resumed_ms());
  basics.last_job = saved.last_job();
  basics.last_run = saved.last_run();
  basics.last_group = saved.last_group();
  basics.last_executor = saved.last_executor();
  basics.zones = load_all<Zones>(saved.zones(), load_zone);
  basics.calendars = load_all<Calendars>(saved.calendars(), load_calendar);
}

At<Group> save(Builder& builder, const retick::Group& group) {
  const auto& [id, name, paused, empty_since, xxl, index_listed, index_reachable, index_jobs] = group;
  const auto saved_xxl = xxl ? save_xxl(builder, *xxl) : 0;
  return CreateGroup(builder, id, save_string(builder, name), paused, to_ms(empty_since), saved_xxl);
}
void load(const Group& saved, retick::Group& group) {
  group.name = view(saved.name());
  group.paused = saved.paused();
  group.empty_since = elapsed(saved.empty_since_ms());
  if (saved.xxl() != nullptr) group.xxl = load_xxl(*saved.xxl());
}

At<Executor> save(Builder& builder, const retick::Executor& executor) {
  const auto& [id, group, name, peer, version, account, trouble, rank, unsupported, incarnation, capacity, window,
               expiry, presence, leaving, drained, presence_since, seen, seen_wall, index_active, index_unanswered] =
      executor;
  const auto saved_name = save_string(builder, name);
  const auto saved_peer = save_string(builder, peer);
  const auto saved_version = save_string(builder, version);
  const auto saved_account = save_string(builder, account);
  const auto saved_trouble = save_string(builder, trouble);
  return CreateExecutor(builder, id, group, saved_name, saved_peer, saved_version, incarnation, capacity, window,
                        expiry.count(), presence, leaving, drained, to_ms(presence_since), to_ms(seen),
                        to_ms(seen_wall), saved_account, saved_trouble, rank, unsupported);
}
void load(const Executor& saved, retick::Executor& executor) {
  executor.group = saved.group();
  executor.name = view(saved.name());
  executor.peer = view(saved.peer());
  executor.version = view(saved.version());
  executor.account = view(saved.account());
  executor.trouble = view(saved.trouble());
  executor.rank = saved.rank();
  executor.unsupported = saved.unsupported();
  executor.incarnation = saved.incarnation();
  executor.capacity = saved.capacity();
  executor.window = saved.window();
  executor.expiry = Millis{saved.expiry_ms()};
  executor.presence = saved.presence();
  executor.leaving = saved.leaving();
  executor.drained = saved.drained();
  executor.presence_since = elapsed(saved.presence_since_ms());
  executor.seen = elapsed(saved.seen_ms());
  executor.seen_wall = instant(saved.seen_wall_ms());
}

At<Job> save(Builder& builder, const retick::Job& job) {
  const auto& [id, version, spec_bytes, action, index_cron, next_due, triggered, streak, paused, removed, dispatches,
               index_triggers, extras] = job;
  const auto saved_spec = save_scalars(builder, spec_bytes.view());
  const auto saved_action = save_text(builder, action);
  const auto saved_triggered = save_structs<SlotRange>(builder, triggered, save_range);
  const auto saved_extras = extras ? save_extras(builder, *extras) : 0;
  return CreateJob(builder, id, version, saved_spec, saved_action, to_ms(next_due), saved_triggered, streak, paused,
                   removed, dispatches, saved_extras);
}
void load(const Job& saved, retick::Job& job) {
  job.version = saved.version();
  job.spec_bytes = Bytes(view(saved.spec()));
  job.action = load_text(saved.action());
  job.next_due = instant(saved.next_due_ms());
  job.triggered = load_all<Few<retick::SlotRange>>(saved.triggered(), load_range);
  job.streak = saved.streak();
  job.paused = saved.paused();
  job.removed = saved.removed();
  job.dispatches = saved.dispatches();
  if (saved.extras() != nullptr) job.own_extras = load_extras(*saved.extras());
}

At<Trigger> save(Builder& builder, const retick::Trigger& trigger) {
  const auto& [id, job, cause, started, shards, due, planned, pinned, failure, culprit, param, given, reports,
               index_runs] = trigger;
  const auto saved_param = save_text(builder, param);
  const auto saved_given = save_tables(builder, given, save_report);
  const auto saved_reports = save_tables(builder, reports, save_report);
  return CreateTrigger(builder, id, job, cause, started, shards, to_ms(due), to_ms(planned), pinned, failure, culprit,
                       saved_param, saved_given, saved_reports);
}
void load(const Trigger& saved, retick::Trigger& trigger) {
  trigger.job = saved.job();
  trigger.cause = saved.cause();
  trigger.started = saved.started();
  trigger.shards = saved.shards();
  trigger.due = instant(saved.due_ms());
  trigger.planned = instant(saved.planned_ms());
  trigger.pinned = saved.pinned();
  trigger.failure = saved.failure();
  trigger.culprit = saved.culprit();
  trigger.param = load_text(saved.param());
  trigger.given = load_all<std::vector<retick::ShardReport>>(saved.given(), load_report);
  trigger.reports = load_all<std::vector<retick::ShardReport>>(saved.reports(), load_report);
}

At<Run> save(Builder& builder, const retick::Run& run) {
  const auto& [id, trigger, job, executor, group, declined_by, attempt, shard, status, wait, stop, pool, since, until,
               timeout, dispatch, report] = run;
  return CreateRun(builder, id, trigger, job, executor, group, attempt, shard, status, wait, stop, pool, to_ms(since),
                   to_ms(until), timeout.count(), dispatch, save_text(builder, report), declined_by);
}
void load(const Run& saved, retick::Run& run) {
  run.trigger = saved.trigger();
  run.job = saved.job();
  run.executor = saved.executor();
  run.group = saved.group();
  run.declined_by = saved.declined_by();
  run.attempt = saved.attempt();
  run.shard = saved.shard();
  run.status = saved.status();
  run.wait = saved.wait();
  run.stop = saved.stop();
  run.pool = saved.pool();
  run.since = elapsed(saved.since_ms());
  run.until = elapsed(saved.until_ms());
  run.timeout = Millis{saved.timeout_ms()};
  run.dispatch = saved.dispatch();
  run.report = load_text(saved.report());
}

}  // namespace retick::snapshot
