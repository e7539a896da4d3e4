add_subdirectory(replay)
add_subdirectory(cli)
