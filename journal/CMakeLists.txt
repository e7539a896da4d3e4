retick_library(journal PUBLIC retick::schemas PRIVATE PkgConfig::lmdb PkgConfig::xxhash PkgConfig::zstd)
