retick_tests(history retick::history)
