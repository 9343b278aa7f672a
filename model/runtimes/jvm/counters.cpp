#include "model/runtimes/jvm/counters.h"

#include <algorithm>
#include <cstring>

namespace tidemark::jvm {
namespace {

template <typename Number>
Number numberAt(std::string_view bytes, std::size_t place) {
    Number value = 0;
    if (place + sizeof value <= bytes.size())
        std::memcpy(&value, bytes.data() + place, sizeof value);
    return value;
}

} // namespace

Counters::Counters(std::string_view file) {
    if (!file.starts_with("\xCA\xFE\xC0\xC0"))
        return;
    // An entry begins with its length and the place of its name, and has the place of its value in its fifth word.
    file.remove_prefix(std::min<std::size_t>(numberAt<std::uint32_t>(file, 24), file.size()));
    for (std::string_view entry; !(entry = file.substr(0, numberAt<std::uint32_t>(file, 0))).empty();
         file.remove_prefix(entry.size())) {
        const auto from = [&](std::size_t field) {
            return entry.substr(std::min<std::size_t>(numberAt<std::uint32_t>(entry, field), entry.size()));
        };
        m_values.emplace(from(4).substr(0, from(4).find('\0')), from(16));
    }
}

std::int64_t Counters::number(const std::string& name) const {
    const auto found = m_values.find(name);
    return found == m_values.end() ? 0
                                   : std::clamp<std::int64_t>(numberAt<std::int64_t>(found->second, 0), 0, 1LL << 50);
}

std::string Counters::text(const std::string& name) const {
    const auto found = m_values.find(name);
    return found == m_values.end() ? "" : found->second.substr(0, found->second.find('\0'));
}

bool Counters::countsEden() const {
    // From Java 25 no thread keeps the clock's counter and eden's up to date, and only G1 counts as it goes.
    return hasClassicCollector() &&
           (m_values.contains("sun.os.hrt.ticks") || text("sun.gc.policy.name") == "GarbageFirst");
}

bool Counters::countsGarbageAsSurvivors() const {
    return text("sun.gc.collector.0.name").starts_with("Shenandoah");
}

Time Counters::stoodStill() const {
    return fromSeconds(double(number("sun.rt.safepointTime")) /
                       double(std::max<std::int64_t>(1, number("sun.os.hrt.frequency"))));
}

bool Counters::hasClassicCollector() const {
    const std::string policy = text("sun.gc.policy.name");
    return policy == "GarbageFirst" || policy.find(':') != std::string::npos;
}

Bytes Counters::survivors() const {
    return number("sun.gc.generation.0.space.1.used") + number("sun.gc.generation.0.space.2.used") +
           number("sun.gc.generation.1.space.0.used");
}

Bytes Counters::largestHeap() const {
    const Bytes young = number("sun.gc.generation.0.maxCapacity");
    const Bytes old = number("sun.gc.generation.1.maxCapacity");
    // A policy of two collectors, such as "Copy:MSC", divides the heap. In the others a generation may take all of it.
    const Bytes padded = text("sun.gc.policy.name").find(':') != std::string::npos ? young + old : std::max(young, old);
    return padded / kKiB * kKiB; // G1 adds a word for each space, so that none is ever empty.
}

std::optional<Bytes> Counters::roomOnceOldIsFull() const {
    const Bytes old = number("sun.gc.generation.1.maxCapacity");
    const bool full = text("sun.gc.policy.name").find(':') != std::string::npos &&
                      number("sun.gc.generation.1.space.0.used") > old / 50 * 49;
    return full ? std::optional(old + number("sun.gc.generation.0.space.0.capacity")) : std::nullopt;
}

std::int64_t Counters::lastCollectionEnd() const {
    return std::max({number("sun.gc.collector.0.lastExitTime"), number("sun.gc.collector.1.lastExitTime"),
                     number("sun.gc.collector.2.lastExitTime")});
}

std::int64_t Counters::collections() const {
    return number("sun.gc.collector.0.invocations") + number("sun.gc.collector.1.invocations");
}

std::int64_t Counters::pauses() const {
    return collections() + number("sun.gc.collector.2.invocations");
}

Counters countersInMemory(const VmStructs& vm, TargetMemory& memory) {
    const Address start = memory(vm("PerfMemory::_start"));
    std::string bytes(std::min<Address>(memory(vm("PerfMemory::_top")) - start, kLargestCounters), 0);
    // They are in a shared mapping, which TargetMemory leaves alone.
    bytes.resize(bytes.empty() ? 0 : memory.image().openMemory()->read(start, bytes));
    return Counters(bytes);
}

} // namespace tidemark::jvm
