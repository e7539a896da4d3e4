// What the handlers of XXL-JOB's fronts read their fields and answer with.
//
// A refusal that a handler returns is sent in XXL-JOB's envelope too: HTTP 200, with code 500 and the message.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "server/api/call.h"

namespace retick::api::xxl {

// Up to 3.1.1, and from 3.2.0.
inline constexpr std::string_view kOldCookie = "XXL_JOB_LOGIN_IDENTITY";
inline constexpr std::string_view kNewCookie = "xxl_job_login_token";

// What becomes Call::form. Any thread may call it.
Result<http::Pairs> read_fields(Front front, const http::Request& request);

// The first of these names that is in Call::form. It may be empty.
std::optional<std::string_view> field(const Call& call, std::initializer_list<std::string_view> names);
inline std::optional<std::string_view> field(const Call& call, std::string_view name) { return field(call, {name}); }

// A whole number. One that is missing or empty is `fallback`, or is refused if there is none.
Admitted<std::int64_t> number(const Call& call, std::string_view name, std::optional<std::int64_t> fallback = {});
// From `id` or `ids[]`, which must hold exactly one.
Admitted<std::int64_t> id(const Call& call);

// Whether `text` has `part` in it, without regard to ASCII case, which is how XXL-JOB's lists filter.
bool contains(std::string_view text, std::string_view part);

// Code 200, with the payload under both `content` and `data`, once the state is durable.
Admitted<> reply(Call& call, const json::value& payload = nullptr, http::Pairs headers = {});
// The envelope itself, for an answer that need not wait.
http::Response envelope(int code, const json::value& message, const json::value& payload = nullptr);

// From `start` and `length`, or `offset` and `pagesize`.
struct Paging {
  static constexpr std::size_t kSizeMax = 10'000;  // A larger page is cut to this.

  std::size_t offset = 0;
  std::size_t size = 10;

  bool has(std::size_t place) const { return place >= offset && place - offset < size; }
};

Admitted<Paging> paging(const Call& call);
// Nested if the caller sent `offset` or `pagesize` or holds the newer cookie, and otherwise flat.
Admitted<> reply_page(Call& call, std::vector<Shown> items, std::size_t total);

// A failure for a client of 3.2.0 or later; for any other, also a redirect to /toLogin.
http::Response not_logged_in(std::string_view route_path, const http::Request& request);

}  // namespace retick::api::xxl
