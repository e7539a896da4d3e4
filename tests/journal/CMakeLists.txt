retick_tests(journal retick::journal PkgConfig::lmdb)
