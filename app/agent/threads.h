// A thread's id and the bounds of its stack, read from glibc's record of it, so that no system call is needed.
#pragma once

#include "app/agent/modules.h"

#include <pthread.h>

namespace tidemark::agent {

/// Call once, while system calls are still safe.
void learnThreadLayout();

std::uint32_t idOf(pthread_t thread);
/// The calling thread's own stack, all of which is mapped above its stack pointer.
AddressRange ownStack();

} // namespace tidemark::agent
