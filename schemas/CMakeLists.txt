set(generated_folder ${PROJECT_BINARY_DIR}/generated/schemas)
file(GLOB schemas CONFIGURE_DEPENDS *.fbs)
set(headers)
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  # Native objects are slow to compile, so only the schema that is edited field by field gets them.
  set(extra)
  if(name STREQUAL "job")
    set(extra --gen-object-api --gen-compare)
  endif()
  add_custom_command(
    OUTPUT ${generated_folder}/${name}_generated.h
    COMMAND ${FLATC} --cpp --scoped-enums ${extra} -o ${generated_folder} ${schema}
    DEPENDS ${schemas})
  list(APPEND headers ${generated_folder}/${name}_generated.h)
endforeach()
add_custom_target(retick_generated DEPENDS ${headers})

retick_library(schemas PUBLIC retick::base PRIVATE PkgConfig::sodium)
add_dependencies(retick_schemas retick_generated)
target_include_directories(retick_schemas SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
