retick_library(history PUBLIC retick::engine retick::journal Boost::json PRIVATE PkgConfig::xxhash OpenSSL::Crypto)
