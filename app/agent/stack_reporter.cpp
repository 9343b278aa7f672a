#include "app/agent/stack_reporter.h"

#include "app/agent/tracker.h"
#include "app/agent/unwinder.h"

#include <cstring>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark::agent {
namespace {

/// Returns the length, which is 0 if the path is unknown or does not fit.
std::size_t copyPath(const link_map& module, std::span<char> room) {
    if (&module == mainModule() && !*module.l_name)
        return std::max(0L, syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", room.data(), room.size()));
    std::size_t length = 0;
    if (*module.l_name != '/' && std::strchr(module.l_name, '/')) {
        length = std::max(1L, syscall(SYS_getcwd, room.data(), room.size()));
        room[length - 1] = '/';
    }
    const std::size_t name = std::strlen(module.l_name);
    if (length + name > room.size())
        return 0;
    std::memcpy(&room[length], module.l_name, name);
    return length + name;
}

[[gnu::noinline]] bool sendModule(RingWriter& writer, const LoadedModule& module) {
    constexpr std::size_t kFixed = 5;
    const auto buildId = module.buildId();
    Word words[protocol::kLongestRecord - 1] = {module.range.start, module.range.end, module.map->l_addr,
                                                buildId.size()};
    const std::span bytes(reinterpret_cast<char*>(words + kFixed), sizeof words - kFixed * sizeof(Word));
    std::ranges::copy(buildId, bytes.begin());
    words[4] = copyPath(*module.map, bytes.subspan(buildId.size()));
    return writer.write(Record::Module, self.id, std::span(words, kFixed + (words[3] + words[4] + 7) / 8),
                        RingWriter::Need::Vital);
}

} // namespace

void StackReporter::startAfresh() {
    m_ownCode = moduleAt(reinterpret_cast<std::uintptr_t>(&sendModule)).range;
    m_generation = mixed(m_generation, 0x1234567);
}

bool StackReporter::announceModules(RingWriter& writer, std::span<const Word> frames) {
    LoadedModule module;
    for (const Word pc : frames) {
        if (module.range.contains(pc - 1) || pc & protocol::kPythonFrame)
            continue;
        module = moduleAt(pc - 1);
        if (!module.map)
            continue;
        const Word key = mixed(m_generation, module.range.start);
        std::atomic<Word>& sent = m_sentModules[key % std::size(m_sentModules)];
        if (sent.load(std::memory_order_acquire) == key)
            continue;
        if (!sendModule(writer, module))
            return false;
        sent.store(key, std::memory_order_release);
    }
    return true;
}

/// Apart, so that only Python's threads need the room on their stacks.
[[gnu::noinline]] std::size_t StackReporter::unwindWithPython(std::span<Word> frames, RingWriter& writer) {
    ForeignFrame python[protocol::kMostFrames * 3 / 4];
    const std::size_t count = m_python.read(python, writer, m_generation.load(std::memory_order_relaxed));
    return unwind(frames, m_ownCode, self.readableStack, {{python, count}, m_python.interpreterCode()});
}

bool StackReporter::send(RingWriter& writer, Record type, const std::array<Word, 3>& figures, const void* caller,
                         RingWriter::Need need) {
    constexpr std::size_t kFixed = 4;
    Word words[kFixed + protocol::kMostFrames];
    std::ranges::copy(figures, words);
    const std::span frames = std::span(words).subspan(kFixed);
    std::size_t depth =
        m_python.present() ? unwindWithPython(frames, writer) : unwind(frames, m_ownCode, self.readableStack, {});
    if (depth == 0)
        words[kFixed + depth++] = reinterpret_cast<Word>(caller);
    Word hash = m_generation.load(std::memory_order_relaxed);
    for (const Word pc : std::span(words + kFixed, depth))
        hash = mixed(hash, pc);
    words[3] = hash | 1;

    // Marked as sent only after it is, so a record that relies on the mark comes later in the ring.
    std::atomic<Word>& sent = m_sentStacks[(hash >> 1) % std::size(m_sentStacks)];
    if (sent.load(std::memory_order_acquire) == words[3])
        return writer.write(type, self.id, std::span(words, kFixed), need);
    if (!announceModules(writer, {words + kFixed, depth}) ||
        !writer.write(type, self.id, std::span(words, kFixed + depth), need))
        return false;
    sent.store(words[3], std::memory_order_release);
    return true;
}

} // namespace tidemark::agent
