retick_library(server PUBLIC retick::engine retick::history retick::journal retick::transport
               PRIVATE Boost::json Boost::url PkgConfig::sodium spdlog::spdlog)
