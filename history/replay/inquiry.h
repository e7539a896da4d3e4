// One replay question's way to its keys and into the journal. All of it throws QueryFailed.
#pragma once

#include <boost/json/value.hpp>

#include "history/names.h"
#include "history/reading.h"
#include "history/replay/start.h"

namespace retick::replaying {

using history::QueryFailed;
using history::text_as;

[[noreturn]] void refuse_key(std::string_view key, std::string message);
[[noreturn]] void give_up(QueryError::Kind kind, std::string message);

QueryError as_query_error(const Error& error);

template <typename T>
T or_give_up(Result<T> result) {
  if (!result) throw QueryFailed{as_query_error(result.error())};
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

class Keys {
 public:
  Keys(const QueryFields& fields, Instant now) : fields_(fields), now_(now) {}

  std::string text(std::string_view key) const;
  std::optional<Place> place(std::string_view key, std::string_view synonym = {}) const;
  Range range() const;
  std::size_t limit() const;

 private:
  const QueryFields& fields_;
  Instant now_;
};

class Inquiry : public Keys {
 public:
  explicit Inquiry(const ReplayQuery& query);

  const Journal& journal() const { return query_.journal; }

  // Fails if that is no longer kept.
  State state_at(const Until& until) const;
  // Before the range, or as early as can be if its start is no longer kept.
  State state_before(const Range& range) const;

  // Calls `each` with the events after `seq` for as long as it returns true. `rules` decided the event.
  using Each = std::function<bool(Seq seq, const Event& event, std::uint32_t rules)>;
  void walk(Seq seq, const Until& until, const Each& each) const;

  void report_progress(Seq done, Seq total) const;

 private:
  void require_kept(const Until& until) const;
  State latest_state(const Until& until) const;

  const ReplayQuery& query_;
  Seq end_;
};

// Turns whatever `answer` throws into an error.
Answer<JsonObject> inquire(const ReplayQuery& query, const std::function<JsonObject(const Inquiry&)>& answer);

// Valid for as long as the state is.
Names names_in(const State& state);

// Null for kNever.
boost::json::value time_json(Instant time);

}  // namespace retick::replaying
