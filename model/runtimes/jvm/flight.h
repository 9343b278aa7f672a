// Our flight recording in a JVM, and the private folder through which its files pass.
#pragma once

#include "model/runtimes/jvm/commands.h"
#include "model/system/janitor.h"

namespace tidemark::jvm {

class Flight {
public:
    /// `commands` and `janitor` must outlive this. Throws if the folder cannot be made.
    Flight(int pid, const Commands& commands, Janitor& janitor);
    ~Flight();
    Flight(const Flight&) = delete;
    Flight& operator=(const Flight&) = delete;

    /// Starts a recording if there is none, or if it is time for another to take over. Returns whether it tried to.
    bool keepRunning(CensusBudget& budget);
    bool running() const { return !m_name.empty(); }
    /// What the JVM said to the last attempt.
    const std::string& refusal() const { return m_refusal; }
    /// The bytes of the recording so far.
    std::string dump(CensusBudget& budget) const;

private:
    void stop(const std::string& name) const;

    const Commands& m_commands;
    std::string m_folder;
    std::unique_ptr<Janitor::Chore> m_removal;
    std::string m_name;
    std::string m_refusal;
    Time m_started{};
    int m_tries = 0;
};

} // namespace tidemark::jvm
