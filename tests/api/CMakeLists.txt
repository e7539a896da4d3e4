retick_tests(api retick::harness retick::server)
add_dependencies(api_tests batch_executor)
