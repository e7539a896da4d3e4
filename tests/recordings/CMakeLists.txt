retick_tests(recordings retick::replay)
