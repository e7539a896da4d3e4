retick_tests(replay retick::replay)
