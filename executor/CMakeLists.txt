retick_library(executor PUBLIC retick::transport PRIVATE Boost::json CURL::libcurl OpenSSL::SSL PkgConfig::xxhash spdlog::spdlog)
