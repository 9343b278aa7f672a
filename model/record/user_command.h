// Runs a shell command that the user gave for some occasion.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace tidemark {

class UserCommand {
public:
    /// `option` is how messages name it.
    UserCommand(const char* option, std::string command, std::function<void(const std::string&)> tell)
        : m_option(option), m_command(std::move(command)), m_tell(std::move(tell)) {}

    /// The figures go into its environment, never into its text. It does nothing without a command.
    void run(const std::map<std::string, std::string>& figures);
    /// Tells of one that has failed.
    void reap();
    bool isRunning() const { return !m_running.empty(); }

private:
    const char* m_option;
    std::string m_command;
    std::function<void(const std::string&)> m_tell;
    std::vector<int> m_running;
};

} // namespace tidemark
