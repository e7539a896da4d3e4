#include "server/xxl/import/ledger.h"

#include <sodium.h>

#include <array>
#include <bit>
#include <charconv>

namespace retick::xxl_import {
namespace {

constexpr std::string_view kRecordPrefix = "import/";
constexpr std::string_view kCentreKey = "import/centre";

// Takes a decimal number, and the separator after it, off `rest`.
template <typename T>
T take(std::string_view& rest) {
  std::uint64_t number = 0;
  const char* end = std::from_chars(rest.begin(), rest.end(), number).ptr;
  rest.remove_prefix(std::min<std::size_t>(rest.size(), end - rest.begin() + 1));
  return static_cast<T>(number);
}

std::string record_key(std::string_view kind, std::uint32_t id) {
  return fmt::format("{}{}/{}", kRecordPrefix, id, kind);
}

}  // namespace

Digest digest_of(std::initializer_list<std::string_view> parts) {
  std::array<unsigned char, crypto_shorthash_KEYBYTES> key{};
  std::array<unsigned char, crypto_shorthash_BYTES> hash{};
  for (const std::string_view part : parts) {
    crypto_shorthash(hash.data(), reinterpret_cast<const unsigned char*>(part.data()), part.size(), key.data());
    std::ranges::copy(hash, key.begin());
  }
  return std::bit_cast<Digest>(hash);
}

Ledger::Ledger(const std::map<std::string, std::string>& records, const StateCut& state) {
  for (const auto& [key, value] : records) {
    if (key == kCentreKey) centre_ = value;
    if (key == kCentreKey || !key.starts_with(kRecordPrefix)) continue;
    std::string_view kind = std::string_view(key).substr(kRecordPrefix.size());
    const auto id = take<std::uint32_t>(kind);
    std::string_view rest = value;
    if (kind == "job") {
      jobs_[id] = {take<JobId>(rest), take<Digest>(rest), take<Digest>(rest), take<std::int64_t>(rest),
                   take<Mark>(rest)};
    }
    if (kind == "group") groups_[id] = {take<GroupId>(rest), take<Digest>(rest), take<Digest>(rest)};
    if (kind == "user") users_[id] = value;
    if (kind == "decided") decided_.insert(JobId{id});
    if (kind == "unused") unused_[id] = take<std::uint32_t>(rest);
  }
  // A salvage may have kept a job and lost its record.
  state.jobs.for_each([&](const Job& job) {
    const std::uint32_t id = job.removed ? 0 : action_in(job.action).imported_id();
    if (id != 0) jobs_.emplace(id, JobRecord{.job = job.id, .mark = Mark::given});
  });
}

void Ledger::put_centre(Admission& admission, const std::string& centre) {
  if (std::exchange(centre_, centre) != centre) admission.store({std::string(kCentreKey), centre});
}

void Ledger::put(Admission& admission, std::uint32_t id, const JobRecord& record) {
  jobs_[id] = record;
  admission.store(
      {record_key("job", id), fmt::format("{} {} {} {} {}", std::to_underlying(record.job), record.definition,
                                          record.parents, record.script_row, static_cast<int>(record.mark))});
}

void Ledger::put(Admission& admission, std::uint32_t id, const GroupRecord& record) {
  groups_[id] = record;
  admission.store({record_key("group", id),
                   fmt::format("{} {} {}", std::to_underlying(record.group), record.definition, record.token)});
}

void Ledger::put(Admission& admission, std::uint32_t id, const std::string& user) {
  users_[id] = user;
  admission.store({record_key("user", id), user});
}

bool Ledger::is_unused(const State& state, JobId id) const {
  if (id > state.last_job) return true;
  const auto range = unused_.lower_bound(std::to_underlying(id));
  return range != unused_.end() && range->second <= std::to_underlying(id) && state.jobs.find(id) == nullptr;
}

void Ledger::use(Admission& admission, JobId id, JobId last_before) {
  const std::uint32_t used = std::to_underlying(id);
  if (id > last_before) return put_unused(admission, std::to_underlying(last_before) + 1, used - 1);
  const auto [last, first] = *unused_.lower_bound(used);
  if (used == last) {
    unused_.erase(last);
    admission.store({record_key("unused", last), std::nullopt});
  }
  put_unused(admission, first, used - 1);
  put_unused(admission, used + 1, last);
}

void Ledger::put_unused(Admission& admission, std::uint32_t first, std::uint32_t last) {
  if (first > last) return;
  unused_[last] = first;
  admission.store({record_key("unused", last), std::to_string(first)});
}

}  // namespace retick::xxl_import
