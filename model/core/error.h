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

inline std::string errnoText(int code) {
    return std::generic_category().message(code);
}

} // namespace tidemark
