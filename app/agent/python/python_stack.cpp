#include "app/agent/python/python_stack.h"

#include "app/agent/sandbox.h"
#include "app/agent/stack_reporter.h"
#include "app/agent/tracker.h"

#include <functional>

namespace tidemark::agent {

using python::Address;

/// Gives 0 for what is not mapped.
class PythonStack::Reader {
public:
    explicit Reader(Workspace& workspace) : room(workspace) { std::ranges::fill(room.readablePages, 0); }

    Word operator()(Address address) {
        const Address page = address & ~Address(4095);
        Address& known = room.readablePages[page / 4096 % std::size(room.readablePages)];
        if (page == 0 || address % 8 != 0 || (known != page && !isReadable(page)))
            return 0;
        known = page;
        return *reinterpret_cast<const Word*>(address);
    }

    Workspace& room;
};

python::Identity PythonStack::find() {
    const auto addressOf = [](const char* name) { return findDefinition(name, mainModule()).address(); };
    const auto* version = static_cast<const std::uint32_t*>(addressOf("Py_Version"));
    const python::Identity identity = python::identify(addressOf, version ? *version : 0);
    m_lineAt = reinterpret_cast<decltype(m_lineAt)>(addressOf("PyCode_Addr2Line"));
    if (identity.build != python::Build::Supported || !m_lineAt)
        return identity;
    m_layout = python::layoutOf(identity.minor());
    m_codeType = reinterpret_cast<Address>(addressOf("PyCode_Type"));
    m_code = moduleAt(reinterpret_cast<std::uintptr_t>(m_lineAt)).range;
    m_threadState = reinterpret_cast<decltype(m_threadState)>(addressOf("PyGILState_GetThisThreadState"));
    return identity;
}

[[gnu::noinline]] bool PythonStack::describe(Reader& word, Word key, Address code, int offset,
                                             RingWriter& writer) const {
    constexpr std::size_t kFixed = 4;
    constexpr std::size_t kLongestName = 300;
    auto& words = word.room.description;
    words[0] = key;
    words[1] = std::max(0, m_lineAt(reinterpret_cast<void*>(code), offset));
    const std::span text(reinterpret_cast<char*>(words + kFixed), sizeof words - kFixed * sizeof(Word));
    const auto copy = [&](std::uint32_t field, std::span<char> room) {
        return python::Characters::of(m_layout, word(code + field), std::ref(word))
            .toUtf8(room.data(), room.size(), std::ref(word));
    };
    words[2] = copy(m_layout.codeName, text.first(kLongestName));
    words[3] = copy(m_layout.codeFile, text.subspan(words[2]));
    return writer.write(Record::PythonFrame, self.id, std::span(words, kFixed + (words[2] + words[3] + 7) / 8),
                        RingWriter::Need::Vital);
}

/// 0 for a frame that runs no source code.
Word PythonStack::frameWord(Reader& word, Address frame, RingWriter& writer, Word generation) {
    const Address code = word(frame + m_layout.frameCode) & ~python::kReferenceTags;
    const auto firstLine =
        std::uint32_t(word(code + (m_layout.codeFirstLine & ~7U)) >> 8 * (m_layout.codeFirstLine & 7));
    if (word(code + python::kObjectType) != m_codeType || std::uint32_t(word(code)) == 0 || firstLine == 0)
        return 0;
    const Word place = word(frame + m_layout.frameInstruction);
    const Word inCode = place - code - m_layout.codeInstructions;
    const int offset = m_layout.minor == 10                              ? 2 * std::int32_t(place)
                       : inCode < 2 * word(code + python::kObjectLength) ? int(inCode)
                                                                         : -1;

    // Code that is compiled at run time comes and goes at the same addresses.
    Word key = mixed(mixed(generation, code), Word(firstLine) << 32 | std::uint32_t(offset));
    for (const std::uint32_t field : {m_layout.codeName, m_layout.codeFile, m_layout.codeLines})
        key = mixed(key, word(code + field));
    key |= protocol::kPythonFrame;

    std::atomic<Word>& sent = m_sent[key % std::size(m_sent)];
    if (sent.load(std::memory_order_acquire) != key) {
        if (!describe(word, key, code, offset, writer))
            return 0;
        sent.store(key, std::memory_order_release);
    }
    return key;
}

std::span<const ForeignFrame> PythonStack::read(Workspace& room, RingWriter& writer, Word generation) {
    const std::span frames(room.python);
    Reader word(room);
    const auto thread = reinterpret_cast<Address>(m_threadState());
    Address call = m_layout.callPrevious ? word(thread + m_layout.threadCall) : 0;
    std::size_t count = 0;
    std::size_t placed = 0;
    Address frame = thread ? python::currentFrame(m_layout, thread, std::ref(word)) : 0;
    for (std::size_t steps = 0; frame != 0 && count < frames.size() && steps < 3 * frames.size(); ++steps) {
        const bool entry = python::isEntryFrame(m_layout, frame, std::ref(word));
        if (const Word described = entry && !call ? 0 : frameWord(word, frame, writer, generation))
            frames[count++] = {described, 0};
        if (entry) {
            // These frames ran in the C function that has the call's record, or the entry frame, on its stack.
            while (placed < count)
                frames[placed++].place = call ? call : frame;
            call = call ? word(call + m_layout.callPrevious) : 0;
        }
        frame = word(frame + m_layout.framePrevious);
    }
    return frames.first(count);
}

} // namespace tidemark::agent
