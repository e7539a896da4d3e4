retick_tests(transport retick::transport)
