// A SHA-256 of a range of events. It takes in each text's digest and not its bytes, so redaction leaves it as it is.
#include <boost/json/value.hpp>
#include <fmt/format.h>
#include <openssl/evp.h>

#include <bit>
#include <charconv>

#include "base/time_text.h"
#include "history/answers.h"

namespace retick::history {
namespace {

constexpr std::string_view kLineStart = "retick-digest-1 events=";

class Sha256 {
 public:
  Sha256() { RETICK_CHECK(context_ != nullptr && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1); }

  void add(ByteView bytes) {
    // Events are too small to be worth a call each.
    constexpr std::size_t kPendingMax = 64 << 10;
    pending_.append(as_chars(bytes));
    if (pending_.size() >= kPendingMax) flush();
  }

  template <std::integral Number>
  void add(Number number) {
    static_assert(std::endian::native == std::endian::little);
    add(ByteView(reinterpret_cast<const std::uint8_t*>(&number), sizeof number));
  }

  std::string finish() {
    flush();
    std::array<std::uint8_t, 32> hash{};
    RETICK_CHECK(EVP_DigestFinal_ex(context_.get(), hash.data(), nullptr) == 1);
    return fmt::format("{:02x}", fmt::join(hash, ""));
  }

 private:
  void flush() {
    RETICK_CHECK(EVP_DigestUpdate(context_.get(), pending_.data(), pending_.size()) == 1);
    pending_.clear();
  }

  std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context_{EVP_MD_CTX_new(), EVP_MD_CTX_free};
  std::string pending_;
};

struct EventRange {
  Seq first = 0;
  Seq last = 0;
};

EventRange range_in_time(const Reading& reading, const DigestQuery& query) {
  const Base& base = reading.base();
  if (const Instant earliest = query.since != Instant::min() ? query.since : query.until; base.hides(earliest)) {
    throw base.not_kept("what happened at " + format_instant(earliest));
  }
  const Index& index = reading.index();
  const Search search{
      .first = base.seq() + 1,
      .may_be_in = [&](std::size_t at) { return index[at].time.overlaps(to_ms(query.since), to_ms(query.until)); },
      .matches = [&](const Record& record) { return query.since <= record.time && record.time <= query.until; }};
  const std::optional<Kept> first = reading.find_first(search);
  if (!first) throw QueryFailed{{.kind = QueryError::Kind::not_found, .message = "there is no event in that range"}};
  return {first->seq, reading.find_last(search)->seq};
}

EventRange range_in_line(const Reading& reading, std::string_view line) {
  EventRange range;
  const auto take = [&](std::string_view before, Seq& number) {
    if (!line.starts_with(before)) return false;
    const auto [end, error] = std::from_chars(line.data() + before.size(), line.data() + line.size(), number);
    line.remove_prefix(end - line.data());
    return error == std::errc();
  };
  if (!take(kLineStart, range.first) || !take("-", range.last) || range.first == 0 || range.last < range.first ||
      !line.contains(" sha256=")) {
    throw QueryFailed{
        {QueryError::Kind::bad_field, "check",
         fmt::format("is not a digest; give the whole line, \"{}... sha256=...\", in quotes", kLineStart)}};
  }
  const std::string name = fmt::format("the range of events {} to {}", range.first, range.last);
  if (range.first <= reading.base().seq()) throw reading.base().not_kept(name);
  if (range.last > reading.index().last()) {
    throw QueryFailed{{.kind = QueryError::Kind::not_found,
                       .message = fmt::format("this history lacks {}, as it ends with event {}: it is an earlier copy "
                                              "or another journal, or it has been cut short",
                                              name, reading.index().last())}};
  }
  return range;
}

void add_event(Sha256& hash, const Record& record) {
  const Event& event = record.event;
  if (!event.text.empty() && !event.text.matches_digest()) {
    throw QueryFailed{{.message = fmt::format("the text of event {} has been altered", record.seq)}};
  }
  hash.add(to_ms(record.time));
  hash.add(std::to_underlying(event.kind));
  for (const ByteView part : {event.body, event.text.digest()}) {
    hash.add(static_cast<std::uint32_t>(part.size()));
    hash.add(part);
  }
}

std::string_view trimmed(std::string_view line) {
  constexpr std::string_view kSpace = " \t\r\n";
  line.remove_prefix(std::min(line.find_first_not_of(kSpace), line.size()));
  return line.substr(0, line.find_last_not_of(kSpace) + 1);
}

}  // namespace

JsonObject answer_digest(const Reading& reading, const DigestQuery& query) {
  const std::string_view expected = trimmed(query.check);
  const EventRange range = query.check.empty() ? range_in_time(reading, query) : range_in_line(reading, expected);
  Sha256 hash;
  hash.add(range.first);
  hash.add(range.last);
  Instant since;
  Instant until;
  reading.find({.first = range.first, .last = range.last, .from_journal = true}, [&](const Record& record) {
    if (record.seq == range.first) since = record.time;
    until = record.time;
    add_event(hash, record);
    return true;
  });
  const std::string sha256 = hash.finish();
  const std::string line = fmt::format("{}{}-{} since={} until={} sha256={}", kLineStart, range.first, range.last,
                                       format_instant(since), format_instant(until), sha256);
  JsonObject answer{{"line", line},
                    {"first", range.first},
                    {"last", range.last},
                    {"since", format_instant(since)},
                    {"until", format_instant(until)},
                    {"sha256", sha256}};
  if (!query.check.empty()) answer["matches"] = line == expected;
  return answer;
}

}  // namespace retick::history
