retick_library(executor PUBLIC retick::transport PRIVATE Boost::json CURL::libcurl PkgConfig::xxhash spdlog::spdlog)
