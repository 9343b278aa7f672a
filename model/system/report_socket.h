// The sockets on which programs report group sizes, marks and spans. docs/reporting.md has the protocol.
#pragma once

#include "model/system/descriptor.h"

#include <optional>

namespace tidemark {

inline constexpr const char* kReportSocketVariable = "TIDEMARK_SOCKET";
constexpr std::size_t kLongestReport = 1024;

/// This recorder's socket, in a folder that only its user can enter.
class ReportSocket {
public:
    /// Throws if the folder is not private, or the socket cannot be made.
    ReportSocket();
    ~ReportSocket();

    const std::string& path() const { return m_path; }
    const Descriptor& descriptor() const { return m_socket; }

    struct Message {
        int pid = 0;
        std::string text; ///< Empty if it was too long.
    };
    /// Does not wait.
    std::optional<Message> receive() const;

private:
    std::string m_path;
    Descriptor m_socket;
};

/// Sends a line to the recorder that launched us or, if none did, to all of this user's. Returns how many took it.
int sendReport(const std::string& line);

} // namespace tidemark
