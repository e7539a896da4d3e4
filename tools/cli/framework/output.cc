#include "tools/cli/framework/output.h"

#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <cstdio>
#include <cwchar>

#include "base/host_zones.h"
#include "base/time_text.h"
#include "base/utf8.h"
#include "tools/cli/framework/arguments.h"

namespace retick::cli {
namespace {

using namespace std::chrono_literals;

thread_local int gatherers = 0;

// Of printable text, whatever the user's locale.
std::size_t display_width(const std::string& text) {
  if (std::ranges::all_of(text, [](unsigned char letter) { return letter < 0x80; })) return text.size();
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  std::wstring wide(text.size(), 0);
  const bool decoded = std::mbstowcs(wide.data(), text.c_str(), wide.size()) != static_cast<std::size_t>(-1);
  const int width = decoded ? wcswidth(wide.c_str(), wide.size()) : -1;
  uselocale(previous);
  return width < 0 ? text.size() : static_cast<std::size_t>(width);
}

}  // namespace

void write_out(std::string_view bytes) {
  std::fwrite(bytes.data(), 1, bytes.size(), stdout);
  if (gatherers == 0) std::fflush(stdout);
}

GatheredOutput::GatheredOutput() { ++gatherers; }

GatheredOutput::~GatheredOutput() {
  --gatherers;
  std::fflush(stdout);
}

void say_line(std::string_view line) { write_out(printable(line) + '\n'); }

void note_line(std::string_view line) { std::fputs((printable(line) + '\n').c_str(), stderr); }

void write_text(std::string_view bytes) {
  if (isatty(STDOUT_FILENO) == 0) return write_out(bytes);
  std::string text;
  while (!bytes.empty()) {
    const std::size_t end = std::min(bytes.find_first_of("\r\n\t"), bytes.size());
    text += printable(bytes.substr(0, end));
    bytes.remove_prefix(end);
    if (bytes.starts_with("\r\n")) bytes.remove_prefix(1);
    if (bytes.empty()) break;
    text += bytes.front() == '\t' ? '\t' : '\n';  // A carriage return could hide what was written before it.
    bytes.remove_prefix(1);
  }
  write_out(text);
}

void print_table(const std::vector<Row>& rows) {
  const auto shown = [](const std::string& cell) { return cell.empty() ? "-" : printable(cell); };
  std::vector<std::size_t> widths;
  for (const Row& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::max(widths[i], display_width(shown(row[i])));
  }
  const GatheredOutput gathered;
  std::string text;
  for (const Row& row : rows) {
    text.clear();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = shown(row[i]);
      text += cell;
      if (i + 1 < row.size()) text.append(widths[i] - display_width(cell) + 2, ' ');
    }
    text += '\n';
    write_out(text);
  }
}

std::string shortened(std::string_view text, std::size_t size_max) {
  return std::string(cut_utf8(text, size_max)) + (text.size() > size_max ? "..." : "");
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  const std::string_view plural = noun.ends_with("ch") ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

std::string local_time(Instant time, std::string_view zone) {
  std::string text = format_instant(time + host_zone_offset(zone, time));
  std::ranges::replace(text, 'T', ' ');
  text.pop_back();
  return text;
}

std::string from_now(Instant time) {
  const Millis ahead = time - now();
  const Millis distance = std::chrono::abs(ahead);
  const Millis unit = distance >= 24h ? 1h : distance >= 1h ? 1min : 1s;
  const Millis rounded = (distance + unit / 2) / unit * unit;
  if (rounded == 0s) return "now";
  return ahead > 0s ? "in " + format_duration(rounded) : format_duration(rounded) + " ago";
}

std::string shell_word(std::string_view text) {
  const auto plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter >= 0x80 || std::string_view("-_./:@+").contains(char(letter));
  };
  if (!text.empty() && std::ranges::all_of(text, plain)) return std::string(text);
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return word + '\'';
}

}  // namespace retick::cli
