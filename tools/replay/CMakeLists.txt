retick_library(replay PUBLIC retick::history)
