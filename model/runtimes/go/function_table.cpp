#include "model/runtimes/go/function_table.h"

#include "model/runtimes/go/names.h"

#include <algorithm>

namespace tidemark::go {
namespace {

constexpr std::uint64_t kMagic118 = 0xFFFFFFF0;
constexpr std::uint64_t kMagic120 = 0xFFFFFFF1;
constexpr std::uint64_t kMostFunctions = 1 << 22;
constexpr std::size_t kLongestName = 400;

// The fields of a function's record.
constexpr Address kName = 4;
constexpr Address kFrameSizeTable = 16;
constexpr Address kFileTable = 20;
constexpr Address kLineTable = 24;
constexpr Address kTableCount = 28;
constexpr Address kUnit = 32;
// Its numbered tables and data.
constexpr unsigned kStackMapTable = 1;
constexpr unsigned kInlineTable = 2;
constexpr unsigned kArgumentMaps = 0;
constexpr unsigned kLocalMaps = 1;
constexpr unsigned kStackObjects = 2;
constexpr unsigned kInlineTree = 3;

/// The compiler puts what is larger in the heap.
constexpr std::int64_t kLargestFrame = 16 * kMiB;
constexpr std::uint64_t kMostStackObjects = 4096;

} // namespace

std::optional<FunctionTable> FunctionTable::find(TargetMemory& memory, std::span<const Mapping> segments) {
    for (const Mapping& data : segments) {
        for (Address at = data.start; (at = memory.skipUntouched(at)) < data.end; at += 8) {
            // It begins with the addresses of the table's header and of the names, which follow that.
            const Address header = memory.word(at);
            const Address names = memory.word(at + 8);
            const std::uint64_t magic = header % 8 == 0 && names - header - 1 < 256 ? memory.part(header, 6) : 0;
            if ((magic != kMagic118 && magic != kMagic120) || memory.word(header + 32) != names - header)
                continue;
            FunctionTable table;
            table.m_before120 = magic == kMagic118;
            table.m_count = std::min(memory.word(header + 8), kMostFunctions);
            table.readModule(memory, at);

            constexpr std::string_view kAllocator[] = {"runtime.mallocgc"};
            const Address allocator = table.rangesOf(memory, kAllocator)["runtime.mallocgc"].start;
            const std::string file = table.frameAt(memory, allocator + 1).file;
            if (allocator == 0 || !file.starts_with(kStandardLibrary) || !file.ends_with("runtime/malloc.go"))
                return {};
            table.m_standardFolder = file.substr(0, file.rfind("runtime/")).substr(kStandardLibrary.size());
            table.m_frames.clear();
            return table;
        }
    }
    return {};
}

void FunctionTable::readModule(TargetMemory& memory, Address module) {
    const auto word = [&](Address place) { return memory.word(module + 8 * place); };
    m_names = word(1);
    m_namesSize = word(2);
    m_units = word(4);
    m_files = word(7);
    m_values = word(10);
    m_records = word(13);
    m_index = word(16);
    m_text = word(22);
    m_code = {entryOf(memory, 0), entryOf(memory, m_count)};
    m_scannedData = {Mapping{word(26), word(27)}, Mapping{word(28), word(29)}};
    // Go 1.27 has a length between the two ends of the types, and two more numbers after them.
    const Address types = m_before120 ? 35 : 37;
    const bool from127 = word(types + 1) < word(types);
    m_typeDescriptors = {word(types), word(types + (from127 ? 2 : 1))};
    m_functionData = word(types + (from127 ? 6 : 3));
}

std::uint64_t FunctionTable::indexAt(TargetMemory& memory, Address address) const {
    std::uint64_t index = 0;
    for (std::uint64_t end = m_count; end - index > 1;)
        (entryOf(memory, (index + end) / 2) <= address ? index : end) = (index + end) / 2;
    return index;
}

Address FunctionTable::entryOf(TargetMemory& memory, std::uint64_t index) const {
    return m_text + memory.part(m_index + 8 * index, 4);
}

Address FunctionTable::recordOf(TargetMemory& memory, std::uint64_t index) const {
    return m_records + memory.part(m_index + 8 * index + 4, 4);
}

std::map<std::string, Mapping> FunctionTable::rangesOf(TargetMemory& memory,
                                                       std::span<const std::string_view> names) const {
    std::map<std::string, Mapping> ranges;
    for (std::uint64_t i = 0; i < m_count && ranges.size() < names.size(); ++i) {
        memory.budget().step();
        const std::string name = memory.text(m_names + memory.part(recordOf(memory, i) + kName, 4), 48);
        if (std::ranges::find(names, name) != names.end())
            ranges.try_emplace(name, Mapping{entryOf(memory, i), entryOf(memory, i + 1)});
    }
    return ranges;
}

std::int64_t FunctionTable::valueAt(TargetMemory& memory, std::uint32_t table, Address distance) const {
    Address next = m_values + table;
    const auto number = [&] {
        std::uint32_t value = 0;
        for (unsigned shift = 0, more = 1; more && shift < 32; shift += 7) {
            const auto byte = std::uint32_t(memory.part(next++, 1));
            value |= (byte & 0x7F) << shift;
            more = byte >> 7;
        }
        return value;
    };
    std::int64_t value = -1;
    for (Address reached = 0; table != 0;) {
        const std::uint32_t change = number();
        const std::uint32_t length = number();
        if ((change == 0 && reached > 0) || length == 0)
            break;
        value += change & 1 ? ~std::int64_t(change >> 1) : change >> 1;
        reached += length;
        if (distance < reached)
            return value;
    }
    return -1;
}

std::int64_t FunctionTable::numberedValueAt(TargetMemory& memory, Address record, unsigned number,
                                            Address distance) const {
    const Address tables = record + (m_before120 ? 40 : 44);
    return number < memory.part(record + kTableCount, 4)
               ? valueAt(memory, memory.part(tables + 4 * Address(number), 4), distance)
               : -1;
}

Address FunctionTable::dataOf(TargetMemory& memory, Address record, unsigned number) const {
    const Address tables = record + (m_before120 ? 40 : 44);
    const std::uint64_t offset = memory.part(tables + 4 * (memory.part(record + kTableCount, 4) + number), 4);
    return number < memory.part(tables - 1, 1) && offset != UINT32_MAX ? m_functionData + offset : 0;
}

/// That of the function which was inlined there, if one was.
std::uint32_t FunctionTable::nameAt(TargetMemory& memory, Address record, Address distance) const {
    const Address tree = dataOf(memory, record, kInlineTree);
    const std::int64_t call = tree ? numberedValueAt(memory, record, kInlineTable, distance) : -1;
    const std::uint64_t name = call < 0 ? 0 : memory.part(tree + (m_before120 ? 20 * call + 12 : 16 * call + 4), 4);
    const bool sound = name > 0 && name < m_namesSize && memory.part(m_names + name - 1, 1) == 0;
    return sound ? name : memory.part(record + kName, 4);
}

const SourceFrame& FunctionTable::frameAt(TargetMemory& memory, Address returnAddress) {
    const auto [entry, isNew] = m_frames.try_emplace(returnAddress, SourceFrame{.function = "[unknown]"});
    const Address call = returnAddress - 1;
    if (!isNew || !m_code.contains(call))
        return entry->second;
    const std::uint64_t index = indexAt(memory, call);
    const Address record = recordOf(memory, index);
    const Address distance = call - entryOf(memory, index);
    const std::int64_t file = valueAt(memory, memory.part(record + kFileTable, 4), distance);
    SourceFrame& frame = entry->second;
    frame.managed = true;
    frame.function = memory.text(m_names + nameAt(memory, record, distance), kLongestName);
    frame.module = packageOf(frame.function);
    frame.line = int(std::max<std::int64_t>(0, valueAt(memory, memory.part(record + kLineTable, 4), distance)));
    if (file >= 0)
        frame.file =
            memory.text(m_files + memory.part(m_units + 4 * (memory.part(record + kUnit, 4) + file), 4), kLongestName);

    // With -trimpath no folder tells the standard library.
    if (m_standardFolder.empty() ? isStandard(frame.module) : frame.file.starts_with(m_standardFolder))
        frame.file.replace(0, m_standardFolder.size(), kStandardLibrary);
    return frame;
}

const SourceFrame& FunctionTable::ownFrameAt(TargetMemory& memory, Address returnAddress) {
    constexpr int kDeepestInlining = 16;
    const auto [entry, isNew] = m_ownCalls.try_emplace(returnAddress, returnAddress);
    Address& at = entry->second;
    for (int depth = 0; isNew && depth < kDeepestInlining && isStandard(frameAt(memory, at).module); ++depth) {
        const std::uint64_t index = indexAt(memory, at - 1);
        const Address record = recordOf(memory, index);
        const Address tree = dataOf(memory, record, kInlineTree);
        const std::int64_t call = numberedValueAt(memory, record, kInlineTable, at - 1 - entryOf(memory, index));
        if (tree == 0 || call < 0)
            break;
        at = entryOf(memory, index) + memory.part(tree + (m_before120 ? 20 * call + 16 : 16 * call + 8), 4) + 1;
    }
    return frameAt(memory, at);
}

std::string FunctionTable::functionAt(TargetMemory& memory, Address address) const {
    if (!m_code.contains(address))
        return {};
    return memory.text(m_names + memory.part(recordOf(memory, indexAt(memory, address)) + kName, 4), kLongestName);
}

bool FunctionTable::isEntry(TargetMemory& memory, Address address) const {
    return m_code.contains(address) && entryOf(memory, indexAt(memory, address)) == address;
}

void FunctionTable::addPointers(TargetMemory& memory, Address record, Address distance, FrameShape& shape) const {
    const std::int64_t which = std::max<std::int64_t>(0, numberedValueAt(memory, record, kStackMapTable, distance));
    const std::int64_t localsEnd = std::max<std::int64_t>(0, std::int64_t(shape.words) - 1); // Before the saved rbp.
    const std::int64_t arguments = std::int64_t(shape.words) + 1;
    // Maps begin with their number and their length in bits.
    const auto add = [&](Address maps, bool ofLocals) {
        const auto bits = std::int64_t(maps ? memory.part(maps + 4, 4) : 0);
        if (bits == 0)
            return maps != 0;
        if (which >= std::int64_t(memory.part(maps, 4)) || bits > (ofLocals ? localsEnd : kLargestFrame / 8))
            return false;
        for (std::int64_t bit = 0; bit < bits; ++bit)
            if (memory.part(maps + 8 + which * ((bits + 7) / 8) + bit / 8, 1) >> bit % 8 & 1)
                shape.livePointers.push_back((ofLocals ? localsEnd - bits : arguments) + bit);
        return true;
    };
    shape.hasMap = add(dataOf(memory, record, kLocalMaps), true);
    add(dataOf(memory, record, kArgumentMaps), false);

    const Address objects = dataOf(memory, record, kStackObjects);
    for (std::uint64_t i = 0; objects && i < std::min(memory.word(objects), kMostStackObjects); ++i) {
        const auto field = [&](Address offset) { return std::int32_t(memory.part(objects + 8 + 16 * i + offset, 4)); };
        const std::int64_t place = (field(0) < 0 ? localsEnd : arguments) + field(0) / 8;
        // The size of its pointers is negative if a program describes them.
        const std::int64_t pointers = std::abs(std::int64_t(field(8)));
        if (place >= 0 && field(4) > 0 && field(4) <= kLargestFrame && pointers <= field(4))
            shape.objects.push_back({std::uint32_t(place), std::uint32_t(field(4) / 8), std::uint32_t(pointers / 8)});
    }
}

const FrameShape* FunctionTable::shapeAt(TargetMemory& memory, Address returnAddress) {
    if (!m_code.contains(returnAddress))
        return nullptr;
    const auto [known, isNew] = m_shapes.try_emplace(returnAddress);
    if (isNew) {
        const std::uint64_t index = indexAt(memory, returnAddress);
        const Address record = recordOf(memory, index);
        FrameShape shape{.entry = entryOf(memory, index), .function = functionAt(memory, returnAddress)};
        const Address distance = returnAddress - shape.entry;
        const std::int64_t size = valueAt(memory, memory.part(record + kFrameSizeTable, 4), distance);
        if (size >= 0 && size <= kLargestFrame && size % 8 == 0) {
            shape.words = size / 8;
            shape.isStandard = isStandard(packageOf(shape.function));
            addPointers(memory, record, distance == 0 ? 0 : distance - 1, shape);
            known->second = std::move(shape);
        }
    }
    return known->second.entry ? &known->second : nullptr;
}

} // namespace tidemark::go
