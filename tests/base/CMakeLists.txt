retick_tests(base retick::base)
