retick_tests(storage retick::harness retick::server)
add_dependencies(storage_tests faulty_disk)
