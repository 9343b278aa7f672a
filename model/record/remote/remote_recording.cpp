#include "model/record/remote/remote_recording.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/version.h"
#include "model/record/remote/wire.h"
#include "model/store/run_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr int kSshFailed = 255;

class Connection {
public:
    Connection(const RemoteOptions& remote, const RecorderContext& context) {
        if (remote.host.starts_with('-') || remote.ssh.empty())
            throw Error(quote(remote.host) + " is not a host", "Write it like user@server.");
        std::vector<std::string> command = remote.ssh;
        // Unanswered keep-alives end a connection that has silently died. A command in the user's configuration would
        // clash with ours.
        command.insert(command.end(), {"-T", "-o", "ServerAliveInterval=10", "-o", "RemoteCommand=none", "--",
                                       remote.host, shellWords({&remote.program, 1}) + " serve"});
        int down[2] = {-1, -1};
        int up[2] = {-1, -1};
        if (pipe2(down, O_CLOEXEC) != 0 || pipe2(up, O_CLOEXEC) != 0)
            throw Error("cannot make a pipe: " + errnoText(errno));
        const Descriptor theirInput(down[0]);
        const Descriptor theirOutput(up[1]);
        toRemote = Descriptor(down[1]);
        fromRemote = Descriptor(up[0]);
        try {
            m_pid = launch({.arguments = command, .filterInput = &theirInput, .filterOutput = &theirOutput}, context);
        } catch (const Error& error) {
            throw Error("cannot start ssh", error.what());
        }
    }

    ~Connection() {
        if (m_pid != 0 && kill(m_pid, SIGTERM) == 0)
            status();
    }

    Connection(const Connection&) = delete;
    Connection& operator=(const Connection&) = delete;

    int status() {
        int status = 0;
        waitpid(std::exchange(m_pid, 0), &status, 0);
        return WIFEXITED(status) ? WEXITSTATUS(status) : kSshFailed;
    }

    Descriptor toRemote;
    Descriptor fromRemote;

private:
    int m_pid = 0;
};

bool asksToEnd(const RecorderContext& context) {
    const auto signal = context.wait({});
    return signal && signal->asksToEnd();
}

/// Skips whatever the user's login scripts print. Returns what came after the greeting.
std::string awaitGreeting(Connection& connection, const RemoteOptions& remote, const RecorderContext& context) {
    constexpr std::size_t kLongestBanner = 1 << 20;
    const std::string host = printable(remote.host);
    std::string bytes;
    while (wire::receive(connection.fromRemote, bytes, 100ms) && bytes.size() < kLongestBanner) {
        if (asksToEnd(context))
            throw Error("stopped before " + host + " answered");
        const std::size_t start = bytes.find(wire::kGreeting);
        const std::size_t end = bytes.find('\n', start);
        if (end == std::string::npos)
            continue;
        std::string_view greeting = std::string_view(bytes).substr(0, end).substr(start + wire::kGreeting.size());
        if (parseInteger(takeWord(greeting)) != wire::kVersion)
            throw Error(fmt::format("Tidemark {} on {} does not match Tidemark {} here", printable(trimmed(greeting)),
                                    host, version()),
                        "Install the same release on both.");
        return bytes.substr(end + 1);
    }
    const int status = bytes.size() < kLongestBanner ? connection.status() : 0;
    if (status == kSshFailed)
        throw Error("ssh could not reach " + host, "Its own message says why. Check that ssh " + host + " works.");
    if (status == kNotFound || status == kCannotExecute)
        throw Error(
            fmt::format("{} is not installed on {}, or not on the PATH that ssh gives it", quote(remote.program), host),
            "Install the recorder there, or say where it is with --remote-tidemark.");
    throw Error(fmt::format("{} on {} did not answer as Tidemark {} does", quote(remote.program), host, version()),
                "Install the same release on both.");
}

} // namespace

RecordingResult recordRemotely(const RemoteOptions& remote, const RecordingOptions& local,
                               const RecorderContext& context) {
    Draft draft = draftOutput(local.path, local.overwrite, Draft::kPrivate);
    Connection connection(remote, context);
    std::string bytes = awaitGreeting(connection, remote, context);
    connection.toRemote.write(wire::encode({wire::Kind::Arguments, remote.arguments}));

    std::optional<RunWriter> writer;
    std::optional<std::string> endReason;
    const bool launching = !local.command.empty();
    int interruptions = 0;
    for (bool open = true; open;) {
        open = wire::receive(connection.fromRemote, bytes, 100ms);
        while (auto message = wire::decode(bytes)) {
            if (message->kind == wire::Kind::Start && !writer) {
                message->info.live = true;
                writer.emplace(draft.path(), message->info, local.path, local.maxFileSize);
            } else if (message->kind == wire::Kind::Commit && writer) {
                if (!message->changes.processes.empty())
                    draft.publish();
                writer->commit(message->changes);
                std::fwrite(message->changes.passedOn.data(), 1, message->changes.passedOn.size(), stdout);
                std::fflush(stdout);
            } else if (message->kind == wire::Kind::Finish && !message->words.empty()) {
                endReason = message->words.front();
                draft.publish();
            }
        }
        std::vector<std::string> requests = writer ? writer->takeRequests() : std::vector<std::string>();
        // As at home, Ctrl-C ends a launched command. A second one only ends the recording.
        if (asksToEnd(context))
            requests.emplace_back(launching && ++interruptions == 1 ? request::kEndTarget : request::kStop);
        if (!requests.empty())
            connection.toRemote.write(wire::encode({wire::Kind::Request, requests}));
    }

    const int status = connection.status();
    if (!endReason && status != kSshFailed && status != 0 && status < 128)
        throw Error("the recorder on " + printable(remote.host) + " could not record", "Its own message says why.",
                    status);
    RecordingResult result{launching && endReason ? std::optional(status) : std::nullopt};
    if (writer)
        writer->finish(endReason.has_value(), endReason.value_or("the connection was lost"));
    if (!endReason)
        local.tell(*(result.failure = "the connection to " + printable(remote.host) + " was lost.") +
                   " The recording has stopped; what had arrived is kept, and the target is not affected.");
    return result;
}

} // namespace tidemark
