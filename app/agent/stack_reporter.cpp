#include "app/agent/stack_reporter.h"

#include "app/agent/sandbox.h"
#include "app/agent/tracker.h"
#include "app/agent/unwinder.h"

#include <cstring>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tidemark::agent {

python::Identity StackReporter::prepare() {
    m_ownCode = moduleAt(reinterpret_cast<std::uintptr_t>(&ownModule)).range;
    if (syscall(SYS_getcwd, m_folder, sizeof m_folder) < 0)
        m_folder[0] = '\0';
    // If the loader was started with the program as its argument, the kernel knows only of the loader.
    if (const auto* given = reinterpret_cast<const char*>(getauxval(AT_EXECFN)); given && getauxval(AT_BASE) == 0)
        std::strncpy(m_program, given, sizeof m_program - 1);
    else
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/thread-self/exe", m_program, sizeof m_program - 1);
    return m_python.find();
}

void StackReporter::startAfresh() {
    m_generation = mixed(m_generation, 0x1234567);
}

[[gnu::noinline]] bool StackReporter::sendModule(Workspace& room, RingWriter& writer,
                                                 const LoadedModule& module) const {
    constexpr std::size_t kFixed = 5;
    auto& words = room.description;
    const std::span bytes(reinterpret_cast<char*>(words + kFixed), sizeof words - kFixed * sizeof(Word));
    const auto buildId = module.buildId();
    std::ranges::copy(buildId, bytes.begin());
    std::size_t used = buildId.size();
    const char* name = *module.map->l_name ? module.map->l_name : m_program;
    const bool relative = *name != '/' && std::strchr(name, '/');
    for (const char* part : {relative ? m_folder : "", relative ? "/" : "", name})
        for (; *part && used < bytes.size(); ++part)
            bytes[used++] = *part;
    words[0] = module.range.start;
    words[1] = module.range.end;
    words[2] = module.map->l_addr;
    words[3] = buildId.size();
    words[4] = used - buildId.size();
    return writer.write(Record::Module, self.id, std::span(words, kFixed + (used + 7) / 8), RingWriter::Need::Vital);
}

[[gnu::noinline]] bool StackReporter::announceModules(Workspace& room, RingWriter& writer,
                                                      std::span<const Word> frames) {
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
        if (!sendModule(room, writer, module))
            return false;
        sent.store(key, std::memory_order_release);
    }
    return true;
}

bool StackReporter::send(RingWriter& writer, Record type, const std::array<Word, 3>& figures, const void* caller,
                         RingWriter::Need need) {
    Workspace* room = m_workspaces.take();
    if (!room) {
        writer.countDrop();
        return false;
    }
    std::ranges::copy(figures, room->record);
    const bool sent = sendFrom(*room, writer, type, caller, need);
    m_workspaces.giveBack(room);
    return sent;
}

bool StackReporter::sendFrom(Workspace& room, RingWriter& writer, Record type, const void* caller,
                             RingWriter::Need need) {
    constexpr std::size_t kFixed = 4;
    auto& words = room.record;
    ForeignStack python;
    if (m_python.present() && !inSandbox())
        python = {m_python.read(room, writer, m_generation.load(std::memory_order_relaxed)),
                  m_python.interpreterCode()};
    std::size_t depth = unwind(std::span(words).subspan(kFixed), m_ownCode, self.stacks, room.walks, python);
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
    if (!announceModules(room, writer, {words + kFixed, depth}) ||
        !writer.write(type, self.id, std::span(words, kFixed + depth), need))
        return false;
    sent.store(words[3], std::memory_order_release);
    return true;
}

} // namespace tidemark::agent
