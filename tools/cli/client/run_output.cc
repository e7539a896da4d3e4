#include "tools/cli/client/run_output.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "base/utf8.h"
#include "tools/cli/framework/output.h"

namespace retick::cli {
namespace {

using namespace std::chrono_literals;

constexpr Millis kPollMin = 10ms;
constexpr Millis kPollMax = 250ms;
constexpr Millis kServerAwayMax = 1min;

template <typename Call>
auto patiently(Call call) {
  const auto deadline = std::chrono::steady_clock::now() + kServerAwayMax;
  for (bool first = true;; first = false) {
    auto answer = call();
    if (answer || answer.error().kind != Failure::Kind::unreachable) return answer;
    if (std::chrono::steady_clock::now() > deadline) return answer;
    if (first) note("[retick: the server is away; waiting for it]");
    std::this_thread::sleep_for(kPollMax);
  }
}

// How many bytes at the end begin a character that the next piece will finish.
std::size_t unfinished_size(std::string_view bytes) {
  for (std::size_t size = 1; size <= std::min<std::size_t>(bytes.size(), 3); ++size) {
    const auto announced = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(bytes.end()[-size])));
    if (announced != 1) return announced > size ? size : 0;
  }
  return 0;
}

class OutputPrinter {
 public:
  OutputPrinter(Client& client, const OutputRequest& request) : client_(client), request_(request) {}

  Outcome<bool> print() {
    for (Millis pause = kPollMin;; pause = std::min(pause * 2, kPollMax)) {
      const std::uint64_t before = offset_;
      RETICK_TRY(print_piece());
      RETICK_LET(available, sourced() ? true : look_again());
      if (offset_ > before) pause = kPollMin;
      if (offset_ > before && offset_ < header_number("Retick-Size")) continue;
      if (client_.header("Retick-Ended") == "true" || !request_.follow) {
        flush(held_.size());
        return available;
      }
      std::this_thread::sleep_for(pause);
    }
  }

 private:
  bool sourced() const { return client_.header("Retick-Source") != "none"; }

  std::uint64_t header_number(const char* name) const {
    return std::strtoull(client_.header(name).c_str(), nullptr, 10);
  }

  Outcome<> print_piece() {
    const std::string path =
        api_path({"runs", std::to_string(request_.run), "output"}, {{"offset", std::to_string(offset_)}});
    const auto fetch = [&] { return client_.get_bytes(path); };
    RETICK_LET(bytes, request_.follow && std::exchange(reached_, true) ? patiently(fetch) : fetch());
    if (const std::uint64_t first = header_number("Retick-Offset"); first > offset_) {
      flush(held_.size());
      note("[retick: {} missing here: the executor is gone or has deleted them, and the server keeps only the tail]",
           count_of(first - offset_, "byte"));
      offset_ = first;
    }
    held_ += bytes;
    offset_ += bytes.size();
    flush(held_.size() - unfinished_size(held_));
    return {};
  }

  void flush(std::size_t size) {
    if (size == 0) return;
    const std::string_view bytes(held_.data(), size);
    if (request_.json) {
      print_json({{"run", request_.run}, {"offset", offset_ - held_.size()}, {"text", to_utf8(bytes)}});
    } else {
      write_text(bytes);
    }
    held_.erase(0, size);
  }

  // A run may start between two requests. Only one that had started before an empty answer has lost its executor.
  Outcome<bool> look_again() {
    RETICK_LET(run, get_patiently(client_, api_path({"runs", std::to_string(request_.run)})));
    RETICK_TRY(print_piece());
    return sourced() || explain_absence(run);
  }

  // Says, once, why nobody has the output. True if that is because the run has not started.
  bool explain_absence(const Object& run) {
    const std::string status = text_at(run, "status");
    const std::string reason = text_at(run, "reason");
    const std::string executor = text_at(run, "executor");
    const bool started = !executor.empty() && status != "queued" && status != "dispatched";
    std::string remark = request_.follow ? "" : "is only just starting";
    if (const std::string absence = client_.header("Retick-Absence"); started && !absence.empty()) {
      remark = fmt::format("on {} shows no log: {}", executor, printable(absence));
    } else if (started) {
      remark = fmt::format("has its output on the executor {}, which is gone", executor);
    } else if (has_ended(run)) {
      remark = "has no output: it " + text_at(run, "message");
    } else if (status == "queued" && !reason.empty()) {
      remark = fmt::format("is waiting ({})", reason);
    }
    if (!remark.empty() && remark != std::exchange(remark_, remark)) note("[retick: run {} {}]", request_.run, remark);
    return !started;
  }

  Client& client_;
  const OutputRequest request_;
  bool reached_ = false;
  std::uint64_t offset_ = 0;  // Of the next byte to ask for.
  std::string held_;          // Read, and not yet printed.
  std::string remark_;
};

}  // namespace

bool has_ended(const Object& run) {
  constexpr std::array<std::string_view, 4> kOpen{"queued", "dispatched", "running", "unknown"};
  return std::ranges::count(kOpen, text_at(run, "status")) == 0;
}

Outcome<Object> get_patiently(Client& client, const std::string& path) {
  return patiently([&] { return client.get(path); });
}

Outcome<bool> print_output(Client& client, const OutputRequest& request) {
  return OutputPrinter(client, request).print();
}

}  // namespace retick::cli
