#include "engine/schedule/cron.h"

#include <algorithm>

#include "engine/schedule/arithmetic.h"

namespace retick {
namespace {

// Matches among clock readings, which are counted in seconds as if the zone were UTC. Ranges include both ends.
struct Readings {
  const CronTimes& times;
  const CronDays& days;
  const Calendar* calendar;

  std::optional<std::int64_t> first(std::int64_t from, std::int64_t to) const {
    const std::int64_t today = floor_div(from, kSecondsPerDay);
    const std::int64_t time_today = times.first(from - today * kSecondsPerDay);
    const auto day =
        days.first(time_today < kSecondsPerDay ? today : today + 1, floor_div(to, kSecondsPerDay), calendar);
    if (!day) return std::nullopt;
    const std::int64_t found = *day * kSecondsPerDay + (*day == today ? time_today : times.first(0));
    return found <= to ? std::optional{found} : std::nullopt;
  }

  std::int64_t count(std::int64_t from, std::int64_t to) const {
    if (from > to) return 0;
    const std::int64_t end = to + 1;
    const std::int64_t whole_days =
        days.count(floor_div(from, kSecondsPerDay), floor_div(end, kSecondsPerDay) - 1, calendar);
    return whole_days * times.count_before(kSecondsPerDay) - count_since_midnight(from) + count_since_midnight(end);
  }

  std::int64_t count_since_midnight(std::int64_t end) const {
    const std::int64_t day = floor_div(end, kSecondsPerDay);
    return days.count(day, day, calendar) * times.count_before(end - day * kSecondsPerDay);
  }
};

// The part of a range of instants that has one offset, after the daylight-saving policy.
struct Piece {
  std::optional<std::int64_t> catch_up;  // The firing that ends a gap. It precedes [first_s, last_s].
  std::int64_t first_s;                  // These fire if their reading matches.
  std::int64_t last_s;
  std::int32_t offset_s;
};

Piece first_piece(const Readings& readings, const Zone& zone, std::int64_t first_s, std::int64_t last_s) {
  const Zone::Stretch stretch = zone.stretch_at(first_s);
  Piece piece{std::nullopt, first_s, std::min(last_s, stretch.last_s), stretch.offset_s};
  if (readings.times.covers_every_hour()) return piece;

  const std::int64_t jump = stretch.offset_s - stretch.offset_before_s;
  if (jump < 0) {
    piece.first_s = std::max(first_s, stretch.first_s - jump);
  } else if (first_s == stretch.first_s &&
             readings.first(first_s + stretch.offset_before_s, first_s + stretch.offset_s)) {
    piece.catch_up = piece.first_s++;
  }
  return piece;
}

}  // namespace

std::optional<std::int64_t> Cron::first(std::int64_t first_s, std::int64_t last_s, const Zone& zone,
                                        const Calendar* calendar) const {
  const Readings readings{times_, days_, calendar};
  while (first_s <= last_s) {
    const Piece piece = first_piece(readings, zone, first_s, last_s);
    if (piece.catch_up) return piece.catch_up;
    if (const auto reading = readings.first(piece.first_s + piece.offset_s, piece.last_s + piece.offset_s)) {
      return *reading - piece.offset_s;
    }
    if (piece.last_s == last_s) break;
    // Leaps over the changes of offset before the next day that matches. No reading is two days from its instant.
    first_s = piece.last_s + 1;
    const auto day =
        days_.first(floor_div(first_s, kSecondsPerDay) - 2, floor_div(last_s, kSecondsPerDay) + 2, calendar);
    if (!day) break;
    first_s = std::max(first_s, (*day - 2) * kSecondsPerDay);
  }
  return std::nullopt;
}

std::int64_t Cron::count(std::int64_t first_s, std::int64_t last_s, const Zone& zone, const Calendar* calendar) const {
  const Readings readings{times_, days_, calendar};
  std::int64_t total = 0;
  while (first_s <= last_s) {
    const Piece piece = first_piece(readings, zone, first_s, last_s);
    total += (piece.catch_up ? 1 : 0) + readings.count(piece.first_s + piece.offset_s, piece.last_s + piece.offset_s);
    first_s = piece.last_s + 1;
  }
  return total;
}

}  // namespace retick
