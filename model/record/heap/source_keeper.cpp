#include "model/record/heap/source_keeper.h"

#include "model/core/source.h"
#include "model/system/proc.h"

#include <fmt/format.h>

namespace tidemark {
namespace {

/// A line is heavy from this size, which doubles with each batch of lines that has been kept.
constexpr Bytes kHeavyLine = 64 * kKiB;
constexpr int kLinesInABatch = 40;

std::string readSource(const std::string& path, const HeapSource& process) {
    const TargetFiles files = process.files.withRightsOf(process.pid);
    if (path.starts_with('/'))
        return files.open(path, kLargestSourceFile).read();
    const std::string folder = Proc().link(process.pid, "cwd");
    for (const char* within : {"", "src/", "src/main/java/"})
        if (const Descriptor file = files.open(fmt::format("{}/{}{}", folder, within, path), kLargestSourceFile))
            return file.read();
    return {};
}

} // namespace

std::optional<Event> SourceKeeper::add(StackId stack, Bytes change, const HeapSource& process) {
    if (!m_keep)
        return {};
    m_lineOfStack.resize(m_stacks.nodes.size() + 1);
    FrameId& id = m_lineOfStack[std::size_t(stack)];
    if (id == FrameId::None) {
        const StackId own = m_code.ownLineOf(stack);
        id = m_stacks.node(own == StackId::None ? stack : own).frame;
        m_lines.try_emplace(id, Line{.done = own == StackId::None});
    }
    Line& line = m_lines[id];
    line.bytes += change;
    if (line.done || line.bytes < kHeavyLine << std::min(20, m_kept / kLinesInABatch))
        return {};
    line.done = true;
    const SourceFrame& frame = m_stacks.frame(id);
    if (frame.line <= 0)
        return {};
    // Only the whole file tells whether these lines lie within a long string.
    const std::string text =
        excerptText(frame.file, frame.line, m_masker.masked(readSource(frame.file, process), Masker::Text::Source));
    m_kept += !text.empty();
    return text.empty() ? std::nullopt : std::optional(Event{.kind = event::kSource, .text = text});
}

} // namespace tidemark
