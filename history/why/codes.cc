#include "history/why/phrases.h"
#include "history/why/wording.h"

namespace retick::history {
namespace {

using Kind = Fate::Kind;

constexpr std::string_view kRan = "ran";
constexpr std::string_view kSkipped = "skipped";
constexpr std::string_view kPending = "pending";
constexpr std::string_view kUnknown = "unknown";
constexpr std::string_view kNotDue = "not_due";

}  // namespace

std::string_view outcome_of(const TriggerStory& trigger) {
  return EnumNameStatus(trigger.outcome != Status::none ? trigger.outcome : telling_run(trigger).status);
}

Verdict codes_of(Kind kind, Reason obstacle, const TriggerStory* trigger) {
  const std::string_view reason = EnumNameReason(obstacle);
  if (trigger != nullptr) {
    if (!trigger->has_run()) return {outcome_of(*trigger), obstacle != Reason::none ? reason : kPending};
    return {outcome_of(*trigger), is_in_doubt(telling_run(*trigger)) ? "outcome_unknown" : kRan};
  }
  // clang-format off
  switch (kind) {
    case Kind::skipped:        return {obstacle == Reason::restored ? kUnknown : kSkipped, reason};
    case Kind::deferred:       return {kPending, reason};
    case Kind::held:           return {obstacle == Reason::removed ? kNotDue : kSkipped, reason};
    case Kind::future:         return {kPending, "future"};
    case Kind::undecided:      return {kPending, kPending};
    case Kind::server_gone:    return {kPending, "server_down"};
    case Kind::unaccounted:    return {kSkipped, obstacle != Reason::none ? reason : "unaccounted"};
    case Kind::pruned:
    case Kind::after_copy:     return {kUnknown, "not_kept"};
    case Kind::not_created:    return {kNotDue, "not_created"};
    case Kind::edited:         return {kNotDue, "edited"};
    case Kind::zone_updated:
    case Kind::offset_changed: return {kNotDue, "zone_changed"};
    case Kind::clock_moved:    return {kNotDue, "clock_step"};
    case Kind::excluded:       return {kNotDue, "calendar"};
    case Kind::before_start:   return {kNotDue, "before_start"};
    case Kind::after_end:      return {kNotDue, "after_end"};
    case Kind::parent_failed:  return {kSkipped, "parent_failed"};
    case Kind::parent_not_run: return {kSkipped, "parent_not_run"};
    case Kind::parent_pending: return {kPending, "parent_pending"};
    case Kind::other_parents:  return {kNotDue, "other_parents"};
    default:                   return {kNotDue, kNotDue};
  }
  // clang-format on
}

}  // namespace retick::history
