// Loads the agent into a running process with ptrace.
#pragma once

#include <mutex>
#include <stop_token>
#include <string>

namespace tidemark {

/// Returns once the agent has connected. Throws an Error whose cause is a clause about the process.
/// `waiting` is held while a thread is traced, since any other wait() of ours would take its stops.
void loadAgent(int pid, const std::string& settings, std::mutex& waiting, const std::stop_token& stop);

} // namespace tidemark
