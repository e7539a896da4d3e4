retick_library(harness PUBLIC retick::test_support Boost::json PRIVATE CURL::libcurl OpenSSL::SSL)
if(TARGET retick)
  add_dependencies(retick_harness retick)
endif()
