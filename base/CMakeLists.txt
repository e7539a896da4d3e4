retick_library(base PUBLIC fmt::fmt Boost::headers Threads::Threads PRIVATE ${CCTZ} PkgConfig::sodium)
target_compile_definitions(retick_base PRIVATE RETICK_VERSION="${PROJECT_VERSION}")
