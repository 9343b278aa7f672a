#include "model/runtimes/live_image.h"

#include "model/core/text.h"
#include "model/system/proc.h"

#include <unistd.h>

namespace tidemark {
namespace {

/// process_vm_readv pins pages, and since Linux 5.19 pinning unshares those that a fork left shared, so this reads
/// /proc/PID/mem.
class LiveMemory : public ProcessImage::Memory {
public:
    explicit LiveMemory(int pid) : m_memory(Descriptor::openToRead(Proc().path(pid, "mem"))) {
        if (!m_memory)
            throw Error("its memory cannot be read (" + errnoText(errno) + ")",
                        "tidemark doctor PID says what would help.");
        m_pagemap = Descriptor::openToRead(Proc().path(pid, "pagemap"));
    }

    /// Where the page map cannot be read, all count as the process's own.
    void readStates(Address start, std::span<PageState> states) const override {
        m_entries.resize(states.size());
        const auto size = ssize_t(states.size() * kEntrySize);
        if (getpagesize() == kTargetPage &&
            pread(m_pagemap.number(), m_entries.data(), size, off_t(start / kTargetPage * kEntrySize)) == size)
            std::ranges::transform(m_entries, states.begin(), stateOf);
        else
            std::ranges::fill(states, PageState::Own);
    }

    std::size_t read(Address start, std::span<char> bytes) const override {
        return std::max<ssize_t>(0, pread(m_memory.number(), bytes.data(), bytes.size(), off_t(start)));
    }

    bool alive() const override {
        // Once the memory that was opened is gone, any read gives nothing. Until then, a read of address 0 fails.
        char byte = 0;
        return pread(m_memory.number(), &byte, 1, 0) != 0;
    }

private:
    static constexpr std::size_t kEntrySize = sizeof(std::uint64_t);

    static PageState stateOf(std::uint64_t entry) {
        constexpr std::uint64_t kPresent = std::uint64_t(1) << 63;
        constexpr std::uint64_t kSwapped = std::uint64_t(1) << 62;
        constexpr std::uint64_t kExclusive = std::uint64_t(1) << 56;
        if (entry & kPresent)
            return entry & kExclusive ? PageState::Own : PageState::Shared;
        return entry & kSwapped ? PageState::Swapped : PageState::Absent;
    }

    Descriptor m_memory;
    Descriptor m_pagemap;
    mutable std::vector<std::uint64_t> m_entries; ///< Only to save an allocation at each read.
};

} // namespace

std::unique_ptr<ProcessImage::Memory> LiveImage::openMemory() const {
    return std::make_unique<LiveMemory>(m_pid);
}

std::vector<Mapping> LiveImage::mappings() const {
    std::vector<Mapping> mappings;
    const std::string maps = Proc().read(m_pid, "maps");
    for (std::string_view line : split(maps, '\n')) {
        const auto range = split(takeWord(line), '-');
        const std::string_view rights = takeWord(line);
        const auto offset = parseInteger(takeWord(line), 16);
        takeWord(line);
        takeWord(line);
        const std::string_view path = trimmed(line);
        const auto end = parseInteger(range.back(), 16);
        // Reading a device's memory can have effects.
        if (end && rights.starts_with('r') && rights.ends_with('p') && !path.starts_with("/dev/") &&
            !path.starts_with("[v"))
            mappings.push_back({Address(parseInteger(range.front(), 16).value_or(0)), Address(*end),
                                std::uint64_t(offset.value_or(0)), std::string(path), rights[1] == 'w'});
    }
    return mappings;
}

std::vector<Region> LiveImage::regions() const {
    std::vector<Region> regions;
    const std::string smaps = Proc().read(m_pid, "smaps");
    for (std::string_view line : split(smaps, '\n')) {
        const std::string_view first = takeWord(line);
        if (const auto range = split(first, '-'); range.size() == 2) {
            for (int field = 0; field < 4; ++field)
                takeWord(line);
            regions.push_back({Address(parseInteger(range[0], 16).value_or(0)),
                               Address(parseInteger(range[1], 16).value_or(0)),
                               trimmed(line).empty() || trimmed(line).starts_with("[anon:")});
        } else if (!regions.empty() && (first == "Anonymous:" || first == "Swap:")) {
            regions.back().held += parseInteger(takeWord(line)).value_or(0) * kKiB;
        }
    }
    return regions;
}

std::vector<ProcessImage::Thread> LiveImage::threads(CensusBudget& budget) const {
    const Proc proc;
    std::vector<Thread> threads;
    for (const ProcEntry& entry : proc.threads(m_pid)) {
        budget.check();
        Thread thread{entry.pid, entry.pid == m_pid, proc.stat(entry.pid).value_or(ProcStat{}).name};
        if (const auto call = proc.systemCall(entry.pid)) {
            thread.stackPointer = call->stackPointer;
            thread.code = call->instruction;
            thread.arguments.assign(call->arguments.begin(), call->arguments.end());
        }
        threads.push_back(std::move(thread));
    }
    return threads;
}

ProcessImage::Sizes LiveImage::sizes() const {
    const ProcStatus status = Proc().status(m_pid).value_or(ProcStatus{});
    return {status.anonymous.value_or(0), status.swap.value_or(0)};
}

Descriptor LiveImage::fileAt(const std::string& path) const {
    return TargetFiles(m_pid).open(path);
}

Descriptor LiveImage::fileOf(const Mapping& mapping) const {
    Descriptor file = openMappedFile(m_pid, mapping.start);
    return file ? std::move(file) : fileAt(mapping.path);
}

Descriptor LiveImage::debugFile(const DebugFileQuery& query) const {
    return findDebugFile(query, TargetFiles(m_pid));
}

Target liveTarget(int pid) {
    const auto image = std::make_shared<const LiveImage>(pid);
    return {.pid = pid, .image = image, .program = Proc().link(pid, "exe"), .mappings = image->mappings()};
}

} // namespace tidemark
