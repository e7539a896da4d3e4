foreach(example IN ITEMS hello_executor batch_executor)
  add_executable(${example} ${example}.cc)
  target_link_libraries(${example} PRIVATE retick::executor)
endforeach()
