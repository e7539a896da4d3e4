#include "history/catalog.h"

#include <algorithm>

#include "base/utf8.h"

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
    ids.push_back(ids_of(record.event).*which);
    return true;
  });
  if (ids.empty() || name.empty()) {
    throw QueryFailed{{.kind = QueryError::Kind::not_found,
                       .message = fmt::format("no {} was ever named \"{}\"", noun, printable(cut_utf8(name, 200)))}};
  }
  sort_unique(ids);
  return ids;
}

Zone zone_of(const command::SetZone& set) {
  std::vector<OffsetChange> changes;
  for (const command::Offset& offset : view(set.offsets())) changes.push_back({offset.at_s(), offset.offset_s()});
  return Zone(std::move(changes));
}

}  // namespace

const Definition* JobStory::definition_at(Seq seq) const {
  const std::size_t count = count_until(definitions, seq);
  return count > 0 ? &definitions[count - 1] : nullptr;
}

const Kept* JobStory::pause_at(Seq seq) const {
  const std::size_t count = count_until(pauses, seq);
  return count % 2 == 1 ? &pauses[count - 1] : nullptr;
}

void Catalog::load_jobs(std::vector<JobId> ids) {
  std::erase_if(ids, [&](JobId id) { return !jobs_.try_emplace(id, JobStory{.id = id}).second; });
  if (ids.empty()) return;
  std::ranges::sort(ids);
  const Index& index = reading_.index();
  const auto may_be_in = [&](std::size_t number) {
    const Bounds<std::uint32_t> changed = index[number].changed_jobs;
    std::vector<Subject> subjects;
    for (auto id = std::ranges::lower_bound(ids, JobId{changed.low}); id != ids.end() && *id <= JobId{changed.high};) {
      subjects.push_back(subject(*id++));
    }
    return index.may_hold(number, subjects, kJobChanges);
  };
  reading_.find({.kinds = kJobChanges, .may_be_in = may_be_in}, [&](const Record& record) {
    if (const JobId id = ids_of(record.event).job; std::ranges::binary_search(ids, id)) add_change(jobs_[id], record);
    return true;
  });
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

const Zone& Catalog::zone_at(std::string_view name, Seq seq) {
  static const Zone utc({OffsetChange{}});
  if (name.empty()) return utc;
  auto known = zones_.find(name);
  if (known == zones_.end()) {
    known = zones_.try_emplace(std::string(name)).first;
    for (const Kept& set : reading_.find_all({.kinds = kTraits<command::SetZone>, .name = name})) {
      known->second.push_back({set.seq, zone_of(set.body<command::SetZone>())});
    }
  }
  const std::vector<ZoneTable>& tables = known->second;
  return tables.empty() ? utc : tables[std::max<std::size_t>(count_until(tables, seq), 1) - 1].zone;
}

}  // namespace retick::history
