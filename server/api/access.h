// The one place that decides who may call which route.
#pragma once

#include <expected>

#include "server/api/route.h"

namespace retick::api {

// Checks the request's credential, and all of the route's right that does not depend on a group. It needs no body.
std::expected<Caller, http::Response> admit_caller(const Services& services, const Route& route,
                                                   const http::Request& request);

// Checks the rest: that the caller has the route's role in the group that the request is about.
Admitted<> check_right(const Call& call);

// Null unless the request has a valid bearer token.
const Token* bearer_token(const Tokens& tokens, const http::Request& request);
http::Response unauthorised(const http::Request& request);

}  // namespace retick::api
