retick_library(test_world PUBLIC retick::server retick::test_support GTest::gtest PRIVATE spdlog::spdlog)
