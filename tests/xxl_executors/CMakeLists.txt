retick_tests(xxl_executors retick::harness retick::test_world spdlog::spdlog)
