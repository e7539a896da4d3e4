find_package(benchmark REQUIRED)

file(GLOB micro_sources CONFIGURE_DEPENDS micro/*.cc)
add_executable(micro_bench ${micro_sources})
target_link_libraries(micro_bench PRIVATE retick::replay retick::history retick::test_support benchmark::benchmark_main)

file(GLOB_RECURSE load_sources CONFIGURE_DEPENDS load/*.cc)
add_executable(load_bench ${load_sources})
target_link_libraries(load_bench PRIVATE retick::executor retick::journal retick::harness retick::test_world)
add_dependencies(load_bench faulty_disk)

add_executable(history_bench history/generate.cc)
target_link_libraries(history_bench PRIVATE retick::history retick::test_support PkgConfig::lmdb)
