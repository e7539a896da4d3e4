# Builds all sources in and below the current folder as retick_NAME, also known as retick::NAME.
function(retick_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_library(retick_${name} STATIC ${sources})
  add_library(retick::${name} ALIAS retick_${name})
  target_include_directories(retick_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(retick_${name} ${ARGN})
endfunction()

# Builds all sources in and below the current folder as the GoogleTest program NAME_tests.
function(retick_tests name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cc)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} retick::test_support GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${name}_tests TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} PROPERTIES TIMEOUT 600)
endfunction()
