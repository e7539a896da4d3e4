// The files in a data folder that local commands read. The journal and the history name their own.
#pragma once

#include <filesystem>
#include <string_view>

namespace retick {

inline std::filesystem::path admin_token_file(const std::filesystem::path& data) { return data / "admin.token"; }
inline std::filesystem::path executor_token_file(const std::filesystem::path& data) { return data / "executor.token"; }
// The URL of the last server to start on it.
inline std::filesystem::path address_file(const std::filesystem::path& data) { return data / "address"; }

inline std::filesystem::path ballast_file(const std::filesystem::path& data) { return data / "ballast"; }
// Begins the name of a folder in which a salvage has kept the damaged files.
inline constexpr std::string_view kDamagedPrefix = "damaged-";

}  // namespace retick
