#include "model/record/remote/wire.h"

#include "model/core/error.h"
#include "model/core/varint.h"

#include <poll.h>
#include <unistd.h>

namespace tidemark::wire {
namespace {

constexpr std::size_t kLengthBytes = 4;
constexpr std::size_t kLongestMessage = 1 << 28;

// The fields of each type, in order. One list serves writing and reading.
// clang-format off
auto fieldsOf(Point& v) { return std::tie(v.time, v.value); }
auto fieldsOf(TimeRange& v) { return std::tie(v.from, v.to); }
auto fieldsOf(SeriesKey& v) { return std::tie(v.dimension, v.group, v.process); }
auto fieldsOf(Sample& v) { return std::tie(v.series, v.point); }
auto fieldsOf(ProcessUpdate& v) { return std::tie(v.process, v.asOfTick); }
auto fieldsOf(Event& v) { return std::tie(v.kind, v.when, v.process, v.text, v.bytes, v.stack, v.missing); }
auto fieldsOf(LogLine& v) { return std::tie(v.time, v.text); }
auto fieldsOf(SourceFrame& v) { return std::tie(v.function, v.file, v.line, v.module, v.inlined, v.managed); }
auto fieldsOf(StackNode& v) { return std::tie(v.caller, v.frame); }
auto fieldsOf(Amount& v) { return std::tie(v.bytes, v.blocks, v.variance); }
auto fieldsOf(Batch& v) { return std::tie(v.stack, v.thread, v.born, v.amount); }
auto fieldsOf(HeapSnapshot& v) { return std::tie(v.process, v.time, v.whole, v.batches); }
auto fieldsOf(AllocatedTotal& v) { return std::tie(v.process, v.stack, v.amount); }
auto fieldsOf(Owner& v) { return std::tie(v.name, v.kind, v.parent); }
auto fieldsOf(ObjectType& v) { return std::tie(v.name, v.kind); }
auto fieldsOf(ObjectNames& v) { return std::tie(v.owners, v.types); }
auto fieldsOf(Holding& v) { return std::tie(v.key.owner, v.key.type, v.key.stack, v.count.bytes, v.count.objects); }
auto fieldsOf(Fill& v) { return std::tie(v.owner, v.length, v.capacity); }
auto fieldsOf(Chain& v) { return std::tie(v.owner, v.links); }
auto fieldsOf(Census& v) { return std::tie(v.process, v.time, v.hasOwners, v.hasTypes, v.holdings, v.fills, v.chains); }
auto fieldsOf(RunInfo& v) { return std::tie(v.command, v.source, v.host, v.startedAt, v.interval); }
auto fieldsOf(Message& v) { return std::tie(v.kind, v.words, v.info, v.changes); }
template <typename A, typename B> auto fieldsOf(std::pair<A, B>& v) { return std::tie(v.first, v.second); }
// clang-format on

auto fieldsOf(Process& v) {
    return std::tie(v.id, v.parent, v.pid, v.parentPid, v.name, v.command, v.life, v.bornInRun, v.ended, v.exitCode,
                    v.signal, v.readings, v.peakRss, v.peakPss, v.peakUss, v.ageAtStart);
}

auto fieldsOf(Changes& v) {
    return std::tie(v.newSeries, v.samples, v.processes, v.events, v.log, v.passedOn, v.startedAt, v.duration, v.ticks,
                    v.stackInterval, v.frames, v.stackNodes, v.threadNames, v.heapSnapshots, v.allocated, v.objectNames,
                    v.censuses, v.lines);
}

[[noreturn]] void malformed() {
    throw Error("the other recorder sent something that makes no sense", "Install the same Tidemark on both machines.");
}

/// Writes values to `out`, or reads them from `in` if there is no `out`.
struct Archive {
    std::string* out = nullptr;
    std::string_view in;

    std::int64_t number(std::int64_t value) {
        if (out) {
            putNumber(*out, value);
            return value;
        }
        return takeNumber(in);
    }

    /// Every element takes a byte at least, so a count can be no larger than what is left.
    std::size_t count(std::size_t size) {
        size = number(std::int64_t(size));
        if (!out && size > in.size())
            malformed();
        return size;
    }

    void pass(Time& time) { time = Time(number(time.count())); }

    void pass(Dimension& dimension) {
        const auto index = std::size_t(number(std::int64_t(dimension)));
        if (index >= kDimensionKeys.size())
            malformed();
        dimension = Dimension(index);
    }

    void pass(std::string& text) {
        const std::size_t size = count(text.size());
        if (out) {
            *out += text;
        } else {
            text = in.substr(0, size);
            in.remove_prefix(size);
        }
    }

    template <typename T>
    void pass(std::optional<T>& value) {
        if (number(value.has_value()))
            pass(value ? *value : value.emplace());
    }

    template <typename T>
    void pass(std::vector<T>& items) {
        for (std::size_t i = 0, size = count(items.size()); i < size; ++i)
            pass(out ? items[i] : items.emplace_back());
    }

    void pass(std::map<ProcessId, ProcessUpdate>& processes) {
        std::vector<std::pair<ProcessId, ProcessUpdate>> items(processes.begin(), processes.end());
        pass(items);
        processes = {items.begin(), items.end()};
    }

    template <typename T>
    void pass(T& value) {
        if constexpr (std::is_scalar_v<T>)
            value = T(number(std::int64_t(value)));
        else
            std::apply([this](auto&... fields) { (pass(fields), ...); }, fieldsOf(value));
    }
};

} // namespace

std::string encode(Message message) {
    std::string bytes(kLengthBytes, '\0');
    Archive{&bytes}.pass(message);
    for (std::size_t i = 0; i < kLengthBytes; ++i)
        bytes[i] = char((bytes.size() - kLengthBytes) >> 8 * i);
    return bytes;
}

std::optional<Message> decode(std::string& bytes) try {
    std::size_t size = 0;
    for (std::size_t i = 0; i < kLengthBytes && i < bytes.size(); ++i)
        size |= std::size_t(std::uint8_t(bytes[i])) << 8 * i;
    if (size > kLongestMessage)
        malformed();
    if (bytes.size() < kLengthBytes + size)
        return {};
    Message message;
    Archive{nullptr, std::string_view(bytes).substr(kLengthBytes, size)}.pass(message);
    bytes.erase(0, kLengthBytes + size);
    return message;
} catch (const std::range_error&) {
    malformed();
}

bool receive(const Descriptor& source, std::string& bytes, Time patience) {
    pollfd ready{source.number(), POLLIN};
    if (poll(&ready, 1, int(patience / 1ms)) <= 0)
        return true;
    char buffer[1 << 16];
    const ssize_t size = ::read(source.number(), buffer, sizeof buffer);
    bytes.append(buffer, std::max<ssize_t>(size, 0));
    return size > 0;
}

StreamSink::StreamSink(Descriptor input, Descriptor output, const RunInfo& info)
    : m_input(std::move(input)), m_output(std::move(output)) {
    send({.kind = Kind::Start, .info = info});
}

void StreamSink::send(Message message) const {
    if (!m_output.write(encode(std::move(message))))
        throw Error("the connection was lost");
}

void StreamSink::commit(Changes changes) {
    send({.kind = Kind::Commit, .changes = std::move(changes)});
}

std::vector<std::string> StreamSink::takeRequests() {
    if (!receive(m_input, m_received, {}))
        throw Error("the connection was closed");
    std::vector<std::string> requests;
    while (const auto message = decode(m_received))
        requests.insert(requests.end(), message->words.begin(), message->words.end());
    return requests;
}

void StreamSink::finish(bool, const std::string& endReason) {
    send({Kind::Finish, {endReason}});
}

} // namespace tidemark::wire
