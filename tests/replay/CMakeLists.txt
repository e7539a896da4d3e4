retick_tests(replay retick::replay retick::test_world retick::harness)
