retick_tests(engine retick::test_world)
