retick_library(server PUBLIC retick::engine retick::transport $<TARGET_NAME_IF_EXISTS:retick::history>
               $<TARGET_NAME_IF_EXISTS:retick::journal> PRIVATE Boost::json Boost::url PkgConfig::sodium spdlog::spdlog)
