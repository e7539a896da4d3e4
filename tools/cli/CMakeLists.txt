add_executable(retick)
retick_sources(retick)
target_link_libraries(retick PRIVATE retick::server retick::executor retick::history retick::replay retick::transport
                                     Boost::json Boost::url CLI11::CLI11 CURL::libcurl PkgConfig::mariadb
                                     PkgConfig::toml spdlog::spdlog)
