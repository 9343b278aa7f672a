// The sockets on which programs report group sizes, marks and spans. docs/reporting.md has the protocol.
#pragma once

#include "model/system/descriptor.h"

#include <optional>
#include <vector>

namespace tidemark {

inline constexpr const char* kReportSocketVariable = "TIDEMARK_SOCKET";
constexpr std::size_t kLongestReport = 1024;

/// Makes the folder in /tmp that only this user can enter. Throws if someone else has taken its name.
std::string privateFolder();

/// This recorder's socket, in a folder that only its user can enter.
class ReportSocket {
public:
    /// Throws if the folder is not private, or the socket cannot be made.
    ReportSocket();
    ~ReportSocket();

    const std::string& path() const { return m_path; }
    /// Readable when there is something to receive.
    const Descriptor& descriptor() const { return m_events; }

    struct Message {
        int pid = 0;
        std::string line; ///< Empty if it was too long.
    };
    /// Some of the lines that have come, in order. Does not wait, and returns nothing if there was nothing to do.
    std::optional<std::vector<Message>> receive();

private:
    struct Sender {
        Descriptor connection;
        int pid = 0;
        std::string unfinished;
    };
    /// False once it has hung up.
    static bool readFrom(Sender& sender, std::vector<Message>& messages);

    std::string m_path;
    Descriptor m_socket;
    Descriptor m_events;
    std::vector<Sender> m_senders;
};

/// Sends a line to the recorder that launched us or, if none did, to all of this user's. Returns how many took it.
int sendReport(const std::string& line);

} // namespace tidemark
