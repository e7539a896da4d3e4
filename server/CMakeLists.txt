retick_library(server PUBLIC retick::engine retick::history retick::journal retick::transport
               PRIVATE Boost::json Boost::url OpenSSL::Crypto PkgConfig::sodium spdlog::spdlog)
