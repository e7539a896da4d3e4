#include "executor/actions/last_line.h"

#include "executor/run.h"

namespace retick::executor {

void LastLine::add(std::string_view bytes) {
  const std::size_t first = bytes.find('\n');
  if (first != std::string_view::npos) {
    const std::size_t last = bytes.rfind('\n');
    end_line(bytes.substr(0, first));
    const std::string_view between = trim_end(bytes.substr(first, last - first));
    end_line(between.substr(between.rfind('\n') + 1));
    bytes.remove_prefix(last + 1);
  }
  extend(bytes);
}

std::string_view LastLine::text() const { return trim_end(trim_end(unfinished_).empty() ? whole_ : unfinished_); }

void LastLine::extend(std::string_view part) { unfinished_ += part.substr(0, kMessageSourceSize - unfinished_.size()); }

void LastLine::end_line(std::string_view part) {
  extend(part);
  if (!trim_end(unfinished_).empty()) whole_.swap(unfinished_);
  unfinished_.clear();
}

}  // namespace retick::executor
