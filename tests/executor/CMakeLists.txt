retick_tests(executor retick::executor)
