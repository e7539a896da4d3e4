#include "tests/simulator/answers/why.h"

#include <boost/json/value.hpp>

#include "base/time_text.h"
#include "history/history.h"
#include "tests/support/must.h"

namespace retick::sim {
namespace {

constexpr std::array kOutages{Reason::server_down,    Reason::server_stalled, Reason::journal_stalled,
                              Reason::journal_failed, Reason::restored,       Reason::clock_step};

// The codes that would be true of a slot. None means that any will do but `unaccounted`.
using Codes = std::vector<std::string_view>;

class Oracle {
 public:
  Oracle(const Truth& truth, const Book& book, const SlotAccount& account)
      : truth_(truth), book_(book), account_(account) {}

  Codes true_codes(std::int64_t due, const Slot& slot) const {
    if (slot.blurred || slot.state <= Slot::State::ahead || slot.state == Slot::State::deferred) return {};
    Codes codes = without_backfills(slot);
    if (codes.empty()) return codes;
    // Of a slot that was also backfilled, either story may be told.
    for (const auto& [same, trigger] :
         std::ranges::subrange(account_.backfilled().lower_bound(due), account_.backfilled().upper_bound(due))) {
      std::ranges::copy(if_sent(trigger), std::back_inserter(codes));
    }
    return codes;
  }

  bool has_backfills(std::int64_t first, std::int64_t last) const {
    return account_.backfilled().lower_bound(first) != account_.backfilled().upper_bound(last);
  }

 private:
  Codes without_backfills(const Slot& slot) const {
    if (slot.state == Slot::State::skipped) return judge(slot, slot.skipped_for, slot.decided_at);
    if (slot.state != Slot::State::triggered) return {slot.reason};
    if (Codes codes = if_sent(slot.trigger); !codes.empty()) return codes;
    const Book::Run& run = book_.runs.at(slot.trigger);
    return book_.triggers.at(slot.trigger).open.empty() ? judge(slot, run.reason, run.closed_at) : Codes();
  }

  // None if the trigger surely never reached an executor.
  Codes if_sent(RunId id) const {
    const Book::Trigger& trigger = book_.triggers.at(id);
    if (!trigger.open.empty() && trigger.dispatches > 0) return {"ran", "outcome_unknown"};  // It may be in doubt.
    if (!trigger.has_lost_run) return trigger.dispatches > 0 ? Codes{"ran"} : Codes();
    const bool is_known = book_.runs.at(id).exit_code || trigger.runs > 1;
    return is_known ? Codes{"outcome_unknown", "ran"} : Codes{"outcome_unknown"};
  }

  // Other reasons were judged when they were recorded. Of outages, the journal's word counts for nothing.
  Codes judge(const Slot& slot, Reason recorded, Micros decided_at) const {
    if (recorded > Reason::overloaded) return {EnumNameReason(recorded)};
    const bool by_itself = slot.misfired && slot.state == Slot::State::skipped;
    const Span blamed{slot.passed.from, by_itself ? slot.passed.to : decided_at};
    Codes codes;
    for (const Reason kind : kOutages) {
      if (truth_.had(kind, blamed) || (kind == recorded && kind == Reason::restored))
        codes.push_back(EnumNameReason(kind));
    }
    if (codes.empty()) codes.emplace_back("(it should have run)");
    return codes;
  }

  const Truth& truth_;
  const Book& book_;
  const SlotAccount& account_;
};

// Puts one job's questions.
class Examiner {
 public:
  Examiner(Stage& stage, const History& history, const Records& records, JobId job)
      : stage_(stage),
        history_(history),
        slots_(records.accounts.at(job).slots()),
        oracle_(stage.truth, records.book, records.accounts.at(job)),
        name_(records.book.jobs.at(job).spec.name),
        now_(instant(records.book.now.wall_ms)) {}

  // The list must have every slot, and no more. Returns how many it has.
  std::size_t ask_for_all() const {
    const JsonObject page = answered(history_.slots({.job = name_, .now = now_, .limit = kPageSizeMax}));
    std::set<std::int64_t> listed;
    for (const boost::json::value& item : page.at("items").as_array()) {
      const std::int64_t first = time_in(item.at("first"));
      const std::int64_t last = time_in(item.at("last"));
      std::uint64_t count = 0;
      bool is_sure = !oracle_.has_backfills(first, last);
      for (auto slot = slots_.lower_bound(first); slot != slots_.upper_bound(last); ++slot) {
        is_sure = is_sure && is_certain(slot->second) && !slot->second.revisited;
        if (!is_listed(slot->second)) continue;
        ++count;
        listed.insert(slot->first);
        judge(slot->first, item.as_object());
      }
      RETICK_PROMISE("true why",
                     item.at("reason") != "unaccounted" && (!is_sure || count == 0 || item.at("count") == count),
                     "{} has {} slots from {}, but is said to have {}: {}", name_, count, text_in(item.at("first")),
                     item.at("count").to_number<std::uint64_t>(), text_in(item.at("message")));
    }
    for (const auto& [due, slot] : slots_) {
      RETICK_PROMISE("true why", !is_listed(slot) || listed.contains(due) || instant(due) > now_,
                     "{} at {} is not listed", name_, format_instant(instant(due)));
    }
    return listed.size();
  }

  // One question costs about as much as the whole list. A slot that ran is passed over once, as the least telling.
  void ask_for_one() const {
    if (slots_.empty()) return;
    const auto draw = [&] { return std::next(slots_.begin(), static_cast<long>(stage_.chance.below(slots_.size()))); };
    auto slot = draw();
    if (slot->second.state == Slot::State::triggered) slot = draw();
    const JsonObject answer =
        answered(history_.why({.job = name_, .at = format_instant(instant(slot->first)), .now = now_}));
    // Where there is no slot, the answer may be about a run by hand in the same second, or about a parent.
    if (time_in(answer.at("due")) == slot->first && (is_listed(slot->second) || !slot->second.has_parents))
      judge(slot->first, answer);
  }

 private:
  static std::string_view text_in(const boost::json::value& value) { return value.as_string(); }
  static std::int64_t time_in(const boost::json::value& value) {
    return to_ms(must(parse_instant(text_in(value), "UTC", {})));
  }
  static bool is_certain(const Slot& slot) { return !slot.blurred && slot.state > Slot::State::ahead; }
  static bool is_listed(const Slot& slot) {
    return is_certain(slot) && slot.state != Slot::State::excused &&
           (slot.state != Slot::State::held || slot.reason != std::string_view("removed"));
  }

  JsonObject answered(Answer<JsonObject> answer) const {
    RETICK_PROMISE("true why", answer.has_value(), "{}: {}", name_, answer.error().message);
    return std::move(*answer);
  }

  void judge(std::int64_t due, const JsonObject& answer) const {
    const std::string_view code = text_in(answer.at("reason"));
    const Codes codes = oracle_.true_codes(due, slots_.at(due));
    const auto found = std::ranges::find(codes, code);
    RETICK_PROMISE("true why", codes.empty() ? code != "unaccounted" : found != codes.end(),
                   "{} at {} is {}{}, not {}: {}", name_, format_instant(instant(due)),
                   answer.contains("due") ? "" : "listed as ", code, codes.empty() ? "accounted for" : codes[0],
                   text_in(answer.at("message")));
    stage_.reach("why", codes.empty() ? "(not judged)" : *found);
  }

  Stage& stage_;
  const History& history_;
  const std::map<std::int64_t, Slot>& slots_;
  Oracle oracle_;
  std::string name_;
  Instant now_;
};

}  // namespace

std::size_t check_why(Stage& stage, const Records& records, const std::vector<Bytes>& batches) {
  const History history(Journal::in_memory(batches));
  std::size_t asked = 0;
  for (const auto& [id, account] : records.accounts) {
    const Examiner examiner(stage, history, records, id);
    asked += examiner.ask_for_all();
    if (stage.chance.one_in(records.accounts.size())) examiner.ask_for_one();
  }
  return asked;
}

}  // namespace retick::sim
