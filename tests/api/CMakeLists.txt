retick_tests(api retick::harness retick::server)
