#include "server/accounts/throttle.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "server/accounts/secrets.h"
#include "server/accounts/users.h"
#include "transport/address.h"

namespace retick {
namespace {

// However hard a user was guessed at, this long after it stops they are back to normal.
constexpr Millis kDebtMax = std::chrono::hours{1};

std::uint16_t cell_of(std::string_view key) {
  std::uint16_t cell = 0;
  std::memcpy(&cell, blind(key).data(), sizeof cell);
  return cell;
}

std::string pair_key(std::string_view user, std::string_view host) { return std::string(host) + ' ' + fold_name(user); }

}  // namespace

std::string throttled_host(std::string_view peer) {
  std::string host = parse_address(peer).value_or(Address{std::string(peer)}).host;
  in6_addr address{};
  if (inet_pton(AF_INET6, host.c_str(), &address) != 1 || IN6_IS_ADDR_V4MAPPED(&address)) return host;
  return to_hex(std::span(address.s6_addr).first(8));
}

Millis Throttle::Ledger::debt(std::string_view key, Millis now) const {
  return std::max(forgiven_at_[cell_of(key)] - now, Millis{0});
}

void Throttle::Ledger::charge(std::string_view key, Millis now) {
  forgiven_at_[cell_of(key)] = now + std::min(debt(key, now) + interval_, kDebtMax);
}

Millis Throttle::wait(std::string_view user, std::string_view host, Millis now) const {
  const std::string pair = pair_key(user, host);
  return std::max({pairs_.wait(pair, now), hosts_.wait(host, now), suspects_.wait(pair, now)});
}

void Throttle::note_failure(std::string_view user, std::string_view host, Millis now) {
  const std::string pair = pair_key(user, host);
  if (users_.wait(fold_name(user), now) > Millis{0}) suspects_.charge(pair, now);
  pairs_.charge(pair, now);
  hosts_.charge(host, now);
  users_.charge(fold_name(user), now);
}

}  // namespace retick
