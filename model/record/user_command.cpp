#include "model/record/user_command.h"

#include "model/core/error.h"
#include "model/system/launch.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {

void UserCommand::run(const std::map<std::string, std::string>& figures) try {
    if (m_command.empty())
        return;
    const Descriptor messages(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3));
    // In a session of its own, so that a service which it starts outlives our Ctrl-C.
    m_running.push_back(launchInBackground({{"/bin/sh", "-c", m_command}, figures, &messages}, {}));
} catch (const Error& error) {
    m_tell(error.what());
}

void UserCommand::reap() {
    std::erase_if(m_running, [this](int pid) {
        int status = 0;
        const bool ended = waitpid(pid, &status, WNOHANG) != 0;
        if (status != 0)
            m_tell(fmt::format("the {} command {}", m_option,
                               WIFEXITED(status) ? "exited with status " + std::to_string(WEXITSTATUS(status))
                                                 : "was killed"));
        return ended;
    });
}

} // namespace tidemark
