// The messages between a remote recorder and the one that writes its run. Both ends must speak the same version.
#pragma once

#include "model/store/run_sink.h"
#include "model/system/descriptor.h"

namespace tidemark::wire {

/// The remote end's first line, followed by its release. Raise the number whenever a message changes, or what it may
/// hold.
inline constexpr std::string_view kGreeting = "tidemark-remote ";
constexpr int kVersion = 4;

enum class Kind : char { Arguments = 'A', Request = 'R', Start = 'S', Commit = 'C', Finish = 'F' };

struct Message {
    Kind kind{};
    std::vector<std::string> words; ///< The arguments, a request, or why the recording ended.
    RunInfo info;
    Changes changes;
};

std::string encode(Message message);

/// Takes the first message out of `bytes` if it is whole. Throws if it is malformed.
std::optional<Message> decode(std::string& bytes);

/// Appends what can be read within `patience`. False at the end of the stream.
bool receive(const Descriptor& source, std::string& bytes, Time patience);

/// The remote recorder's end.
class StreamSink : public RunSink {
public:
    StreamSink(Descriptor input, Descriptor output, const RunInfo& info);

    void commit(Changes changes) override;
    std::vector<std::string> takeRequests() override;
    void finish(bool complete, const std::string& endReason) override;

private:
    void send(Message message) const;

    Descriptor m_input;
    Descriptor m_output;
    std::string m_received;
};

} // namespace tidemark::wire
