// The files in a data folder that local commands read. The journal and the history name their own.
#pragma once

#include <filesystem>

namespace retick {

inline std::filesystem::path admin_token_file(const std::filesystem::path& data) { return data / "admin.token"; }
inline std::filesystem::path executor_token_file(const std::filesystem::path& data) { return data / "executor.token"; }
// The URL of the last server to start on it.
inline std::filesystem::path address_file(const std::filesystem::path& data) { return data / "address"; }

}  // namespace retick
