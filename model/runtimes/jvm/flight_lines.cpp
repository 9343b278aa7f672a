#include "model/runtimes/jvm/flight_lines.h"

#include <algorithm>
#include <cmath>

namespace tidemark::jvm {
namespace {

using Value = FlightFile::Value;

/// So much that any one sample speaks for all the objects of its owner and type.
constexpr Amount kWholeHolding{Bytes(1) << 40, Amount::kOneBlock};

/// The file is not recorded, but follows from the class.
SourceFrame frameOf(const FlightFile& file, const Value& frame) {
    const std::string type = typeName(file.at(frame, "method.type.name.string").text);
    const std::size_t dot = type.rfind('.');
    std::string path = type.substr(0, type.find('$'));
    std::ranges::replace(path, '.', '/');
    return {type.substr(dot + 1) + "." + file.at(frame, "method.name.string").text,
            std::string(originOf(type) == Origin::Jdk ? kStandardLibrary : "") + path + ".java",
            std::max(0, int(file.at(frame, "lineNumber").number)),
            type.substr(0, dot),
            false,
            true};
}

std::vector<SourceFrame> stackOf(const FlightFile& file, const Value& event) {
    std::vector<SourceFrame> frames;
    for (const Value& frame : file.at(event, "stackTrace.frames").parts)
        frames.push_back(frameOf(file, frame));
    return frames;
}

} // namespace

Sampled FlightLines::take(const FlightFile& file) {
    Sampled sampled;
    m_stacks.clear();
    for (const Value* sample : file.events("jdk.OldObjectSample")) {
        if (file.at(*sample, "eventThread.javaName").text == "Attach Listener") // It runs our own commands.
            continue;
        sampled.objects.push_back({Address(file.at(*sample, "object.address").number),
                                   typeName(file.at(*sample, "object.type.name.string").text),
                                   sampleOfLiveStack(m_stacks.size(), kWholeHolding)});
        m_stacks.push_back({stackOf(file, *sample)});
    }
    m_objects = m_stacks.size();
    for (const Value* start : file.events("jdk.ThreadStart"))
        if (Frames frames = stackOf(file, *start); !frames.empty())
            m_threadStarts[int(file.at(*start, "thread.osThreadId").number)] = std::move(frames);
    for (const auto& [thread, frames] : m_threadStarts) {
        sampled.threads[thread] = sampleOfLiveStack(m_stacks.size(), {});
        m_stacks.push_back({frames});
    }
    return sampled;
}

void FlightLines::weigh(HeapReading& reading) {
    std::vector<Holding>& holdings = reading.census.holdings;
    const auto cellOf = [&](const HoldingKey& key) {
        return Cell(reading.names[key.owner].name, reading.names[key.type].name);
    };
    if (!m_atFirst) {
        m_atFirst.emplace();
        for (const auto& [key, count] : holdings)
            (*m_atFirst)[cellOf(key)] += count;
    }
    const auto isOfObjects = [&](StackId stack) { return stack != StackId{} && std::size_t(stack) <= m_objects; };
    std::map<Cell, Bytes> totals;
    for (const auto& [key, count] : holdings)
        if (isOfObjects(key.stack))
            totals[cellOf(key)] += count.bytes;
    std::vector<Holding> older;
    for (auto& [key, count] : holdings) {
        if (isOfObjects(key.stack)) {
            const auto before = m_atFirst->find(cellOf(key));
            const double share = before == m_atFirst->end()
                                     ? 0
                                     : std::min(1.0, double(before->second.bytes) / double(totals[before->first] + 1));
            const Count old{std::llround(share * double(count.bytes)), std::llround(share * double(count.objects))};
            older.push_back({{key.owner, key.type}, old});
            count = count - old;
        }
        if (key.stack != StackId{})
            m_stacks[std::size_t(key.stack) - 1].amount +=
                isOfObjects(key.stack) ? sampledAmount(double(count.bytes), double(count.objects), 1)
                                       : Amount{count.bytes, count.objects * Amount::kOneBlock};
    }
    holdings.insert(holdings.end(), older.begin(), older.end());
    // A thread that no census has met since its start has ended.
    auto stack = m_stacks.begin() + std::ptrdiff_t(m_objects);
    std::erase_if(m_threadStarts, [&](const auto&) { return stack++->amount.bytes == 0; });
    reading.stacks = std::exchange(m_stacks, {});
}

void FlightLines::keepApart(Bytes survivors, HeapReading& reading) {
    m_survivorsAtFirst = m_survivorsAtFirst.value_or(survivors);
    m_stacks.resize(m_objects);
    m_threadStarts.clear();
    for (LiveStack& stack : m_stacks) {
        stack.amount = sampledAmount(double(survivors - *m_survivorsAtFirst) / double(m_objects), INFINITY, 1);
        stack.amount.blocks = 0;
    }
    reading.stacks = std::exchange(m_stacks, {});
}

} // namespace tidemark::jvm
