retick_tests(schedule retick::engine)
