#include "history/reading.h"

namespace retick::history {
namespace {

bool may_be_in(const Index& index, std::size_t number, const Search& search) {
  const auto holds = [&](Subject one) { return index.may_hold(number, std::span(&one, 1), search.kinds); };
  return (index[number].traits & search.kinds) != 0 && (!search.may_be_in || search.may_be_in(number)) &&
         (search.job == JobId::none || holds(subject(search.job))) &&
         (search.group == GroupId::none || holds(subject(search.group))) &&
         (search.name.empty() || holds(name_subject(search.name)));
}

bool matches(const Record& record, const Search& search) {
  return (search.job == JobId::none || ids_of(record.event).job == search.job) &&
         (search.group == GroupId::none || ids_of(record.event).group == search.group) &&
         (search.name.empty() || name_of(record.event) == search.name) && (!search.matches || search.matches(record));
}

}  // namespace

// Says whether `each` wants more.
bool Reading::read(Seq first, Seq last, Traits kinds, const auto& each) const {
  BatchCursor cursor = journal_.forwards(first, last);
  bool more = true;
  for (Seq seq = 0; more && seq < last;) {
    const Result<const Batch*> batch = cursor.next();
    if (!batch) throw QueryFailed{{.message = batch.error().message}};
    if (*batch == nullptr) throw QueryFailed{{.message = fmt::format("the journal lacks events before {}", last + 1)}};
    seq = (*batch)->header.first - 1;
    Instant time = wall_of((*batch)->events.opening);
    (*batch)->events.for_each([&](const Event& event) {
      ++seq;
      if (const auto* tick = event.as<event::Tick>()) time = wall_of(*tick);
      if ((trait(event) & kinds) != 0 && more && first <= seq && seq <= last) more = each(Record{seq, time, event});
    });
  }
  return more;
}

// One that the index cannot give is made afresh.
bool Reading::read_excerpt(std::size_t number, Excerpt which, Traits kinds, const Visitor& each) const {
  std::optional<ExcerptWords> words = index_.excerpt(number, which);
  if (!words) {
    ExcerptBuilder builder;
    read(index_[number].first, index_[number].last, kAllKinds, [&](const Record& record) {
      builder.add(record);
      return true;
    });
    words = std::move(builder.build()[std::to_underlying(which)]);
  }
  return visit_excerpt(*words, kinds, each);
}

void Reading::read_block(std::size_t number, Traits kinds, const std::function<void(const Record&)>& each) const {
  find_in(number, {.kinds = kinds}, [&](const Record& record) {
    each(record);
    return true;
  });
}

bool Reading::find_in(std::size_t number, const Search& search, const Visitor& each) const {
  const Seq first = std::max(search.first, index_[number].first);
  const Seq last = std::min(search.last, index_[number].last);
  if (first > last || (!search.from_journal && !may_be_in(index_, number, search))) return true;
  watch_.pass(number, index_.size());
  const auto offer = [&](const Record& record) {
    return record.seq < first || record.seq > last || !matches(record, search) || each(record);
  };
  if (search.from_journal) return read(first, last, search.kinds, offer);
  const Traits kinds = search.kinds & index_[number].traits;
  if (search.troubles_only || (kinds & ~kRangeKinds) == 0) return read_excerpt(number, Excerpt::troubles, kinds, offer);
  if ((kinds & ~kRareKinds) == 0) return read_excerpt(number, Excerpt::rare, kinds, offer);
  return read(first, last, kinds, offer);
}

bool Reading::find_in_base(const Search& search, const Visitor& each) const {
  if (search.first > base().seq() || search.last < base().seq()) return true;
  return base().visit(search.kinds, search.job, search.name,
                      [&](const Record& record) { return !matches(record, search) || each(record); });
}

void Reading::find(const Search& search, const Visitor& each) const {
  if (!find_in_base(search, each)) return;
  const std::size_t end = std::min(index_.block_of(search.last) + 1, index_.size());
  for (std::size_t number = index_.block_of(search.first); number < end; ++number) {
    if (!find_in(number, search, each)) return;
  }
}

std::vector<Kept> Reading::find_all(const Search& search) const {
  std::vector<Kept> found;
  find(search, [&](const Record& record) {
    found.emplace_back(record);
    return true;
  });
  return found;
}

std::optional<Kept> Reading::find_first(const Search& search) const {
  std::optional<Kept> found;
  find(search, [&](const Record& record) {
    found.emplace(record);
    return false;
  });
  return found;
}

std::optional<Kept> Reading::find_last(const Search& search) const {
  std::optional<Kept> found;
  const Visitor keep = [&](const Record& record) {
    found.emplace(record);
    return true;
  };
  const std::size_t begin = index_.block_of(search.first);
  for (std::size_t end = std::min(index_.block_of(search.last) + 1, index_.size()); end > begin && !found; --end) {
    find_in(end - 1, search, keep);
  }
  if (!found) find_in_base(search, keep);
  return found;
}

}  // namespace retick::history
