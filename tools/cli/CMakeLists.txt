file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
add_executable(retick ${sources})
target_link_libraries(retick PRIVATE retick::server retick::executor retick::history retick::replay retick::transport
                                     Boost::json CLI11::CLI11 CURL::libcurl PkgConfig::toml spdlog::spdlog)
