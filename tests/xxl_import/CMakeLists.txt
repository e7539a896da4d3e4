retick_tests(xxl_import retick::harness)
