retick_tests(cli retick::harness)
