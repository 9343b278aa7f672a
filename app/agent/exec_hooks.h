// The hooks on starting other programs. They keep the agent out of any program that a preload would harm.
#pragma once

#include <spawn.h>

namespace tidemark::agent {

int execute(bool searchPath, const char* program, char* const* arguments, char* const* environment);
int spawn(bool searchPath, pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment);

} // namespace tidemark::agent
