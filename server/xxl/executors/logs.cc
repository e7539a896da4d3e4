#include "server/xxl/executors/logs.h"

#include <algorithm>

#include "base/utf8.h"
#include "server/xxl/executors/requests.h"

namespace retick::xxl {
namespace {

// Java sends all the rest of a file at once.
constexpr std::size_t kLogReplySizeMax = 16 << 20;
constexpr std::size_t kErrandsMax = 64;
// One read by bytes ends after this many new bytes, or after this many pages with any.
constexpr std::size_t kPieceBytes = 1 << 20;
constexpr int kPiecePagesMax = 16;
constexpr std::size_t kBookmarksMax = 256;

}  // namespace

struct Logs::Reading {
  Source source;
  std::uint64_t offset = 0;
  Gateway::OutputDone done;
  Bookmark next;
  std::string bytes;
  int pages = 0;
};

void Logs::locate(RunId id, std::move_only_function<void(Result<Source>)> then) {
  const State& state = fleet_.state();
  if (const Run* run = state.runs.find(id)) {
    if (!run->sent()) return then(fail("it has not been sent to an executor yet"));
    return then(Source{id, run->executor, state.triggers[run->trigger].planned});
  }
  fleet_.scheduler.when_durable([this, id, then = std::move(then)]() mutable {
    fleet_.archive.look_up({id}, [id, then = std::move(then)](Result<std::vector<SentRun>> found) mutable {
      if (!found) return then(std::unexpected(found.error()));
      if (found->empty()) return then(fail("it was never sent to an executor, or is no longer kept"));
      then(Source{id, found->front().executor, found->front().planned, /*closed=*/true});
    });
  });
}

void Logs::fetch(const Source& source, std::int64_t from_line, Gateway::LogDone done) {
  Station* station = registry_.find(source.executor);
  if (station == nullptr) return done(fail("its executor is no longer known"));
  if (station->line.errands() >= kErrandsMax) return done(fail("its executor has too many requests waiting"));
  const auto body = [source, from_line] { return log_request(source.run, source.planned, from_line); };
  auto read = [closed = source.closed, from_line, done = std::move(done)](const Reply& reply,
                                                                          std::string_view answer) mutable {
    if (reply.kind != Reply::Kind::ok) {
      return done(fail("its executor gave none: {}", printable(cut_utf8(reply.message, kQuoteSizeMax))));
    }
    Result<LogPage> page = read_log_page(answer, from_line);
    if (page) page->ended = closed && page->text.empty();
    done(std::move(page));
  };
  station->line.ask({"/log", JobId::none, body, std::move(read), kLogReplySizeMax});
}

void Logs::read_lines(RunId run, std::int64_t from_line, Gateway::LogDone done) {
  locate(run, [this, from_line, done = std::move(done)](Result<Source> source) mutable {
    if (!source) return done(std::unexpected(source.error()));
    fetch(*source, std::clamp<std::int64_t>(from_line, 1, INT32_MAX), std::move(done));
  });
}

void Logs::read_bytes(RunId run, std::uint64_t offset, Gateway::OutputDone done) {
  locate(run, [this, offset, done = std::move(done)](Result<Source> source) mutable {
    if (!source) return done(std::unexpected(source.error()));
    const auto kept = bookmarks_.find(source->run);
    const bool fits = kept != bookmarks_.end() && kept->second.offset <= offset;
    read_on(std::make_unique<Reading>(*source, offset, std::move(done), fits ? kept->second : Bookmark()));
  });
}

// No executor says how long a log is, so only an empty page shows the end.
void Logs::read_on(std::unique_ptr<Reading> reading) {
  const Source source = reading->source;
  const std::int64_t line = reading->next.line;
  fetch(source, line, [this, it = std::move(reading)](Result<LogPage> page) mutable {
    if (!page) return it->done(std::unexpected(page.error()));
    const std::uint64_t known = it->offset - std::min(it->offset, it->next.offset);
    it->bytes.append(page->text, std::min<std::uint64_t>(known, page->text.size()));
    it->next = {page->to_line + 1, it->next.offset + page->text.size()};
    const bool has_more = !page->text.empty();
    if (has_more && it->bytes.size() < kPieceBytes && (it->bytes.empty() || ++it->pages < kPiecePagesMax)) {
      return read_on(std::move(it));
    }
    if (bookmarks_.size() >= kBookmarksMax) bookmarks_.erase(bookmarks_.begin());
    bookmarks_[it->source.run] = it->next;
    it->done(OutputPiece{std::move(it->bytes), it->next.offset + (has_more ? 1 : 0), page->ended});
  });
}

}  // namespace retick::xxl
