cmake_minimum_required(VERSION 3.25)
project(retick VERSION 0.1.0 DESCRIPTION "A job scheduler that can prove what it did" LANGUAGES CXX)

option(RETICK_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/toolchain.cmake)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

set(folders base schemas engine transport journal history executor server tools)
if(RETICK_TESTS)
  enable_testing()
  list(APPEND folders bench examples tests)
endif()
foreach(folder IN LISTS folders)
  add_subdirectory(${folder})
endforeach()
