#include "history/catalog.h"

#include <algorithm>

#include "base/quote.h"
#include "base/time_text.h"

namespace retick::history {
namespace {

// How many of the items, which are in order, are at or before `seq`.
std::size_t count_until(const auto& items, Seq seq) {
  return std::ranges::partition_point(items, [&](const auto& item) { return item.seq <= seq; }) - items.begin();
}

template <typename Id>
void sort_unique(std::vector<Id>& ids) {
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

void add_change(JobStory& story, const Record& record) {
  if (record.event.as<command::RemoveJob>() != nullptr) {
    story.removal.emplace(record);
    return;
  }
  const auto* save = record.event.as<command::SaveJob>();
  if (save != nullptr) story.definitions.emplace_back(record);
  const bool paused = save != nullptr ? save->paused() : record.event.as<command::PauseJob>()->paused();
  if (paused != (story.pause_at(record.seq) != nullptr)) story.pauses.emplace_back(record);
}

template <typename Id>
std::vector<Id> ids_named(const Reading& reading, Traits kinds, std::string_view name, Id Ids::* which,
                          std::string_view noun) {
  std::vector<Id> ids;
  reading.find({.kinds = kinds, .name = name}, [&](const Record& record) {
    const Ids about = ids_of(record.event);
    Sight& sight = reading.sight();
    if (about.job != JobId::none ? sight.has(about.job, record.seq) : sight.has(about.group))
      ids.push_back(about.*which);
    return true;
  });
  if (ids.empty() || name.empty()) {
    if (!reading.sight().is_whole()) {
      throw QueryFailed{{.kind = QueryError::Kind::not_found,
                         .message = fmt::format("your groups have had no {} named {}", noun, quote(name))}};
    }
    const Base& base = reading.base();
    throw QueryFailed{
        {.kind = QueryError::Kind::not_found,
         .message = base.exists() ? fmt::format("no {} was named {} since {}, and what came before is no longer kept",
                                                noun, quote(name), format_instant(base.state.now()))
                                  : fmt::format("no {} was ever named {}", noun, quote(name))}};
  }
  sort_unique(ids);
  return ids;
}

// What the search finds, which is read only the first time that the key is asked for.
template <typename Memory>
const Memory::mapped_type& recall(Memory& memory, const auto& key, const Reading& reading, const Search& search) {
  if (const auto known = memory.find(key); known != memory.end()) return known->second;
  auto& found = memory[typename Memory::key_type(key)];
  reading.find(search, [&](const Record& record) {
    found.emplace_back(record);
    return true;
  });
  return found;
}

}  // namespace

ZoneTable::ZoneTable(const Record& record) : Kept(record) {
  std::vector<OffsetChange> changes;
  for (const command::Offset& offset : view(body<command::SetZone>().offsets())) {
    changes.push_back({offset.at_s(), offset.offset_s()});
  }
  zone = std::make_shared<Zone>(std::move(changes));
}

CalendarVersion::CalendarVersion(const Record& record) : Kept(record) {
  if (const auto* set = event.as<command::SetCalendar>()) {
    days = std::make_shared<Calendar>(copy_of(set->excluded()), copy_of(set->extra()));
  }
}

const Definition* JobStory::definition_at(Seq seq) const { return last_until(definitions, seq); }

const Kept* JobStory::pause_at(Seq seq) const {
  const std::size_t count = count_until(pauses, seq);
  return count % 2 == 1 ? &pauses[count - 1] : nullptr;
}

void Catalog::load_jobs(std::vector<JobId> ids) {
  std::erase_if(ids, [&](JobId id) { return !jobs_.try_emplace(id, JobStory{.id = id}).second; });
  if (ids.empty()) return;
  std::ranges::sort(ids);
  const Visitor add = [&](const Record& record) {
    if (const JobId id = ids_of(record.event).job; std::ranges::binary_search(ids, id)) add_change(jobs_[id], record);
    return true;
  };
  for (const JobId id : ids) reading_.base().visit(kJobChanges, id, {}, add);
  const auto may_be_in = [&](std::size_t number) {
    const Bounds<std::uint32_t> changed = reading_.index()[number].changed_jobs;
    const auto id = std::ranges::lower_bound(ids, JobId{changed.low});
    return id != ids.end() && *id <= JobId{changed.high};
  };
  reading_.find({.kinds = kJobChanges,
                 .job = ids.size() == 1 ? ids.front() : JobId::none,
                 .first = reading_.base().seq() + 1,
                 .may_be_in = may_be_in},
                add);
}

std::vector<JobId> Catalog::load_all_jobs() {
  std::map<JobId, JobStory> all;
  reading_.find({.kinds = kJobChanges}, [&](const Record& record) {
    const JobId id = ids_of(record.event).job;
    add_change(all.try_emplace(all.end(), id, JobStory{.id = id})->second, record);
    return true;
  });
  std::vector<JobId> ids;
  ids.reserve(all.size());
  for (const auto& [id, story] : all) ids.push_back(id);
  jobs_.merge(all);
  return ids;
}

const JobStory& Catalog::job(JobId id) {
  if (!jobs_.contains(id)) load_jobs({id});
  return jobs_.at(id);
}

std::vector<JobId> Catalog::jobs_named(std::string_view name) const {
  return ids_named(reading_, kTraits<command::SaveJob>, name, &Ids::job, "job");
}

std::vector<ExecutorId> Catalog::executors_named(std::string_view name) const {
  return ids_named(reading_, kTraits<command::Register>, name, &Ids::executor, "executor");
}

std::vector<GroupId> Catalog::groups_named(std::string_view name) const {
  return ids_named(reading_, kTraits<command::AddGroup>, name, &Ids::group, "group");
}

bool Catalog::is_xxl(GroupId group, Seq seq) const {
  return reading_.find_first({.kinds = kTraits<command::SetXxlGroup>, .group = group, .last = seq}).has_value();
}

Names Catalog::names_at(Seq seq) {
  return {.job =
              [this, seq](JobId id) {
                const Definition* definition = job(id).definition_at(seq);
                return definition != nullptr ? std::string(definition->name()) : std::string();
              },
          .group = [this](GroupId id) { return group_name(id); },
          .executor = [this](ExecutorId id) { return executor_name(id); }};
}

std::string Catalog::group_name(GroupId id) {
  if (!groups_.contains(id)) {
    const std::optional<Kept> added = reading_.find_first({.kinds = kTraits<command::AddGroup>, .group = id});
    groups_[id] = added ? name_of(added->event) : "";
  }
  return groups_[id];
}

std::string Catalog::executor_name(ExecutorId id) {
  if (const Executor* known = reading_.base().state.executors.find(id)) return known->name;
  const Index& index = reading_.index();
  const Subject wanted = subject(id);
  constexpr Traits kRegister = kTraits<command::Register>;
  for (std::size_t number = 0; number < index.size() && !executors_.contains(id); ++number) {
    if (!index.may_hold(number, std::span(&wanted, 1), kRegister)) continue;
    // Executors tend to join together and to be asked for together.
    reading_.read_block(number, kRegister, [&](const Record& record) {
      executors_.try_emplace(ids_of(record.event).executor, name_of(record.event));
    });
  }
  return executors_[id];
}

const std::shared_ptr<const Zone>& Catalog::zone_at(std::string_view name, Seq seq) {
  static const auto utc = std::make_shared<const Zone>(std::vector{OffsetChange{}});
  if (name.empty() || zone_tables(name).empty()) return utc;
  const ZoneTable* table = last_until(zone_tables(name), seq);
  return (table != nullptr ? *table : zone_tables(name).front()).zone;
}

const std::vector<ZoneTable>& Catalog::zone_tables(std::string_view name) {
  return recall(zones_, name, reading_, {.kinds = kTraits<command::SetZone>, .name = name});
}

const std::vector<CalendarVersion>& Catalog::calendar_versions(std::string_view name) {
  return recall(calendars_, name, reading_,
                {.kinds = kTraits<command::SetCalendar, command::RemoveCalendar>, .name = name});
}

const std::vector<Kept>& Catalog::group_pauses(GroupId group) {
  return recall(group_pauses_, group, reading_, {.kinds = kTraits<command::PauseGroup>, .group = group});
}

const std::vector<Kept>& Catalog::events_of(Traits rare_kinds) {
  return recall(events_, rare_kinds, reading_, {.kinds = rare_kinds});
}

const std::vector<Kept>& Catalog::steps_back() {
  if (steps_back_) return *steps_back_;
  std::ranges::copy_if(gaps(), std::back_inserter(steps_back_.emplace()), [](const Kept& kept) {
    return kept.body<event::Gap>().to_ms() < kept.body<event::Gap>().from_ms();
  });
  return *steps_back_;
}

const Cron* Catalog::cron_of(const Definition& definition) {
  if (definition.spec().schedule() != ScheduleKind::cron) return nullptr;
  const std::string_view text = view(definition.spec().cron());
  if (const auto known = crons_.find(text); known != crons_.end()) return &known->second;
  const Result<Cron> cron = Cron::parse(text);
  if (!cron) {
    throw QueryFailed{{.message = fmt::format("event {} cannot be read: {}", definition.seq, cron.error().message)}};
  }
  return &crons_.emplace(text, *cron).first->second;
}

}  // namespace retick::history
