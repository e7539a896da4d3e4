retick_library(test_support PUBLIC retick::base)
