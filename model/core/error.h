// The one error type: what failed, on what, and what to do about it.
#pragma once

#include <stdexcept>
#include <string>
#include <system_error>

namespace tidemark {

class Error : public std::runtime_error {
public:
    static constexpr int kFailure = 2;

    /// `cause` is a clause without a full stop; `remedy` is one or more sentences.
    explicit Error(const std::string& cause, const std::string& remedy = {}, int exitStatus = kFailure)
        : std::runtime_error(cause + "." + (remedy.empty() ? "" : " " + remedy)), m_exitStatus(exitStatus) {}

    int exitStatus() const { return m_exitStatus; }

private:
    int m_exitStatus;
};

/// What to tell the user of any exception.
inline std::string messageOf(const std::exception& problem) {
    const auto* system = dynamic_cast<const std::system_error*>(&problem);
    // A thread that cannot have its stack says that a resource is unavailable.
    if (dynamic_cast<const std::bad_alloc*>(&problem) ||
        (system && (system->code() == std::errc::resource_unavailable_try_again ||
                    system->code() == std::errc::not_enough_memory)))
        return "Tidemark ran out of memory. Free some, or raise the limit that ulimit -v or the container sets.";
    return problem.what();
}

inline std::string errnoText(int code) {
    return std::generic_category().message(code);
}

} // namespace tidemark
