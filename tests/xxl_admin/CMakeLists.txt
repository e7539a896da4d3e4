retick_tests(xxl_admin retick::harness)
