add_executable(simulate)
retick_sources(simulate)
target_link_libraries(simulate PRIVATE retick::test_world retick::executor spdlog::spdlog)
add_test(NAME simulator.KeepsThePromises COMMAND simulate --seeds 1..40)
