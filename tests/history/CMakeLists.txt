retick_tests(history retick::history retick::test_world)
