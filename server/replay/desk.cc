#include "server/replay/desk.h"

#include <boost/json/value.hpp>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/clock.h"
#include "base/files.h"
#include "base/spawn.h"
#include "base/time_text.h"

namespace retick {
namespace {

constexpr std::size_t kLooksWaitingMax = 16;
constexpr std::size_t kPassesWaitingMax = 4;
constexpr int kPollMs = 50;
constexpr std::string_view kOnHost = "narrow the range, or run the command on the server's host, without --server";

template <typename T>
Answer<T> as_answer(Result<T> result, QueryError::Kind kind = QueryError::Kind::damaged) {
  if (result) return std::move(*result);
  return std::unexpected(QueryError{kind, {}, result.error().message});
}

Result<std::string> read_to_end(const Fd& pipe, const ReplayProgress& progress) {
  std::string text;
  std::array<char, 4096> buffer{};
  while (true) {
    RETICK_TRY(progress(0, 0));
    pollfd ready{.fd = pipe.get(), .events = POLLIN};
    if (poll(&ready, 1, kPollMs) <= 0) continue;
    const ssize_t got = TEMP_FAILURE_RETRY(read(pipe.get(), buffer.data(), buffer.size()));
    if (got < 0) return fail_errno("read", "a pipe");
    if (got == 0) return text;
    text.append(buffer.data(), static_cast<std::size_t>(got));
  }
}

Result<std::string> output_of(std::vector<std::string> words, const ReplayProgress& progress) {
  const Fd nothing(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::array<int, 2> ends{};
  if (!nothing || pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("open", "a pipe");
  const Fd from_child(ends[0]);
  Fd to_parent(ends[1]);
  RETICK_LET(child, spawn("/proc/self/exe", std::move(words), {nothing.get(), to_parent.get(), nothing.get()}));
  to_parent = Fd();
  Result<std::string> output = read_to_end(from_child, progress);
  if (!output) kill(child, SIGKILL);
  const int code = reap(child);
  if (output && !output->ends_with("}\n")) return fail("the check ended with the code {} and no report", code);
  return output;
}

std::string place_word(std::string_view option, const Place& place) {
  return fmt::format("--{}={}", option, place.seq != 0 ? std::to_string(place.seq) : format_instant(place.time));
}

std::uint64_t bytes_in(const std::filesystem::path& folder) {
  std::uint64_t bytes = 0;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator(folder, unknown)) bytes += entry.file_size(unknown);
  return bytes;
}

Answer<std::string> export_through(ReplayQuery query, const std::filesystem::path& folder) {
  constexpr std::uint64_t kBatchesBetweenChecks = 64;
  bool too_big = false;
  query.progress = [&, calls = std::uint64_t{0}, in_time = query.progress](Seq done, Seq total) mutable -> Result<> {
    too_big = ++calls % kBatchesBetweenChecks == 0 && bytes_in(folder) > ReplayDesk::kExportBytesMax;
    return too_big ? fail("the export is too big") : in_time(done, total);
  };
  const Answer<JsonObject> written = replay_export(query, folder / "export");
  if (too_big || bytes_in(folder) > ReplayDesk::kExportBytesMax) {
    return std::unexpected(QueryError{
        QueryError::Kind::bad_field, "",
        fmt::format("an export through the API has at most {} MiB; {}", ReplayDesk::kExportBytesMax >> 20U, kOnHost)});
  }
  RETICK_TRY(written);
  return as_answer(read_file(folder / "export"));
}

}  // namespace

ReplayDesk::ReplayDesk(Loop& loop, Journal journal)
    : journal_(std::move(journal)), looks_(loop, 1, kLooksWaitingMax), passes_(loop, 1, kPassesWaitingMax) {}

ReplayQuery ReplayDesk::query(QueryFields fields) const {
  const auto progress = [stop = stop_.get_token(), end = system_clock().steady() + kTimeMax](Seq, Seq) -> Result<> {
    if (stop.stop_requested()) return fail("the server is stopping");
    if (system_clock().steady() > end)
      return fail("the server gave up after {}; {}", format_duration(kTimeMax), kOnHost);
    return {};
  };
  return {journal_, std::move(fields), wall_instant(system_clock()), progress};
}

Answer<std::string> verify_apart(const ReplayQuery& query) {
  RETICK_LET(range, Range::parse(query.fields, query.now));
  std::vector<std::string> words{"retick", "replay", "verify", "--json", "--data=" + query.journal.folder().string()};
  if (range.first) words.push_back(place_word("from", *range.first));
  if (range.last) words.push_back(place_word("to", *range.last));
  Result<std::string> report = output_of(std::move(words), query.progress);
  return as_answer(std::move(report), query.progress(0, 0) ? QueryError::Kind::damaged : QueryError::Kind::stopped);
}

Answer<std::string> export_bytes(ReplayQuery query) {
  const std::filesystem::path folder = query.journal.folder() / "outgoing";
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);  // A killed server may have left one.
  if (const Result<> made = make_private_folder(folder); !made)
    return as_answer<std::string>(std::unexpected(made.error()));
  Answer<std::string> bytes = export_through(std::move(query), folder);
  std::filesystem::remove_all(folder, ignored);
  return bytes;
}

}  // namespace retick
