retick_library(test_world PUBLIC retick::server retick::test_support PRIVATE spdlog::spdlog)
