retick_library(transport PUBLIC retick::schemas PRIVATE PkgConfig::uv Boost::json Boost::url OpenSSL::SSL)
