// What the command line and the server agree on about the size of one request of an import.
#pragma once

#include <cstddef>

namespace retick::xxl_import {

// Jobs count with their script versions.
inline constexpr std::size_t kPieceRowsMax = 500;
// Each costs a search of all groups, or a slow hash.
inline constexpr std::size_t kPieceGroupsMax = 50;
inline constexpr std::size_t kPieceUsersMax = 10;

}  // namespace retick::xxl_import
