#include "model/runtimes/go/function_table.h"

#include <algorithm>
#include <ranges>

namespace tidemark::go {
namespace {

constexpr std::uint64_t kMagic118 = 0xFFFFFFF0;
constexpr std::uint64_t kMagic120 = 0xFFFFFFF1;
constexpr std::uint64_t kMostFunctions = 1 << 22;
constexpr std::size_t kLongestName = 400;

// The fields of a function's record.
constexpr Address kName = 4;
constexpr Address kFileTable = 20;
constexpr Address kLineTable = 24;
constexpr Address kTableCount = 28;
constexpr Address kUnit = 32;

/// "net/http" for "net/http.(*conn).serve".
std::string packageOf(std::string_view function) {
    const std::size_t slash = function.substr(0, function.find_first_of("([")).rfind('/');
    return std::string(function.substr(0, function.find('.', slash + 1)));
}

} // namespace

std::optional<FunctionTable> FunctionTable::find(TargetMemory& memory, const ElfFile& program) {
    for (const Mapping& data : program.data()) {
        for (Address at = data.start; at < data.end; at += 8) {
            // It begins with the addresses of the table's header and of the names, which follow that.
            const Address header = memory.word(at);
            const Address names = memory.word(at + 8);
            const std::uint64_t magic = header % 8 == 0 && names - header - 1 < 256 ? memory.part(header, 6) : 0;
            if ((magic != kMagic118 && magic != kMagic120) || memory.word(header + 32) != names - header)
                continue;
            FunctionTable table;
            table.m_before120 = magic == kMagic118;
            table.m_names = names;
            table.m_namesSize = memory.word(at + 16);
            table.m_units = memory.word(at + 32);
            table.m_files = memory.word(at + 56);
            table.m_values = memory.word(at + 80);
            table.m_records = memory.word(at + 104);
            table.m_index = memory.word(at + 128);
            table.m_count = std::min(memory.word(header + 8), kMostFunctions);
            table.m_text = memory.word(at + 176);
            table.m_functionData = memory.word(at + (table.m_before120 ? 304 : 320));

            constexpr std::string_view kAllocator[] = {"runtime.mallocgc"};
            const Address allocator = table.rangesOf(memory, kAllocator)["runtime.mallocgc"].start;
            const std::string file = table.frameAt(memory, allocator + 1).file;
            if (allocator == 0 || !file.ends_with("runtime/malloc.go"))
                return {};
            table.m_standardFolder = file.substr(0, file.rfind("runtime/")).substr(kStandardLibrary.size());
            table.m_frames.clear();
            return table;
        }
    }
    return {};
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

/// That of the function which was inlined there, if one was.
std::uint32_t FunctionTable::nameAt(TargetMemory& memory, Address record, Address distance) const {
    constexpr Address kInlineTable = 2;
    constexpr Address kInlineTree = 3;
    const Address tables = record + (m_before120 ? 40 : 44);
    const std::uint64_t tableCount = memory.part(record + kTableCount, 4);
    const std::int64_t call = tableCount > kInlineTable && memory.part(tables - 1, 1) > kInlineTree
                                  ? valueAt(memory, memory.part(tables + 4 * kInlineTable, 4), distance)
                                  : -1;
    const Address tree = m_functionData + memory.part(tables + 4 * (tableCount + kInlineTree), 4);
    const std::uint64_t name = call < 0 ? 0 : memory.part(tree + (m_before120 ? 20 * call + 12 : 16 * call + 4), 4);
    const bool sound = name > 0 && name < m_namesSize && memory.part(m_names + name - 1, 1) == 0;
    return sound ? name : memory.part(record + kName, 4);
}

const SourceFrame& FunctionTable::frameAt(TargetMemory& memory, Address returnAddress) {
    const auto [entry, isNew] = m_frames.try_emplace(returnAddress, SourceFrame{.function = "[unknown]"});
    const Address call = returnAddress - 1;
    if (!isNew || call < entryOf(memory, 0) || call >= entryOf(memory, m_count))
        return entry->second;
    std::uint64_t index = 0;
    for (std::uint64_t end = m_count; end - index > 1;)
        (entryOf(memory, (index + end) / 2) <= call ? index : end) = (index + end) / 2;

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

    // With -trimpath no folder tells the standard library, but only its packages have no host name.
    const std::string_view top = std::string_view(frame.module).substr(0, frame.module.find('/'));
    const bool standard = m_standardFolder.empty() ? top != "main" && top.find('.') == std::string_view::npos
                                                   : frame.file.starts_with(m_standardFolder);
    if (standard)
        frame.file.replace(0, m_standardFolder.size(), kStandardLibrary);
    return frame;
}

} // namespace tidemark::go
