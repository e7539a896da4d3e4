#include "history/export/export.h"

#include "history/replay/inquiry.h"

namespace retick {

Answer<JsonObject> replay_export(const ReplayQuery& query, const std::filesystem::path& file) {
  using namespace replaying;
  return inquire(query, [&](const Inquiry& inquiry) {
    const std::string redact = inquiry.text("redact");
    if (!redact.empty() && redact != "true" && redact != "false") refuse_key("redact", "must be true or false");
    const Range range = inquiry.range();
    const Until until = through(range.last);
    ExportOptions options{.last = until.seq, .until = until.time, .redact = redact == "true"};
    if (range.first) options.first = range.first->seq;
    if (range.first && range.first->seq == 0) options.since = range.first->time;
    options.progress = [&](Seq done, Seq total) { inquiry.report_progress(done, total); };
    const Result<Exported> written = write_export(query.journal, file, options);
    if (!written && written.error().message.ends_with("no event in that range")) {
      give_up(QueryError::Kind::not_found, written.error().message);
    }
    or_give_up(written);
    return or_give_up(describe_export(file));
  });
}

Result<JsonObject> describe_export(const std::filesystem::path& file) {
  RETICK_LET(journal, Journal::open(file));
  RETICK_LET(start, journal.start());
  RETICK_LET(head, journal.head());
  std::error_code unknown;
  return JsonObject{{"first", start.head.seq + 1},
                    {"last", head.seq},
                    {"redacted", journal.is_redacted()},
                    {"bytes", std::filesystem::file_size(file, unknown)}};
}

}  // namespace retick
