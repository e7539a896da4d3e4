retick_library(history PUBLIC retick::engine $<TARGET_NAME_IF_EXISTS:retick::journal> Boost::json PRIVATE PkgConfig::xxhash)
