// Every command, each described beside the code that carries it out.
#pragma once

#include <vector>

#include "tools/cli/framework/command.h"

namespace retick::cli {

Command serve_command();
Command executor_command();
Command job_command();
Command group_command();
Command calendar_command();
Command token_command();
Command user_command();
Command logs_command();
Command kill_command();
Command status_command();
Command next_command();
Command replay_command();
Command import_command();
std::vector<Command> history_commands();
std::vector<Command> storage_commands();

// Below `executor` and `job`.
std::vector<Command> executor_admin_commands();
Command job_run_command();
std::vector<Command> job_script_commands();

inline constexpr Option kJobArgument{.name = "NAME", .help = "The job", .required = true, .field = "name"};
inline constexpr Option kRunArgument{
    .name = "RUN", .help = "The run's id", .type = Type::number, .min = 1, .max = kIdMax, .required = true};
inline constexpr Option kZoneOption{.name = "zone",
                                    .value = "ZONE",
                                    .help = "The zone of typed and shown times (default: the job's, else this host's)",
                                    .type = Type::zone};

}  // namespace retick::cli
