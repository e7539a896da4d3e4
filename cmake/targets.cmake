# Gives the target all sources in and below the current folder. Those of one folder are compiled as one unit, because
# parsing headers is three quarters of a file's compile time; so file-local names must be unique within a folder.
function(retick_sources target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cc)
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER "${target}/${folder}" group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Builds the current folder as retick_NAME, also known as retick::NAME.
function(retick_library name)
  add_library(retick_${name} STATIC)
  retick_sources(retick_${name})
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
