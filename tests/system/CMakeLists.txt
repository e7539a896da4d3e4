retick_tests(system retick::harness)
