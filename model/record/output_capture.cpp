#include "model/record/output_capture.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace tidemark {

OutputCapture::OutputCapture(const std::string& runPath, Use use) : m_use(use) {
    const AsInvokingUser user;
    for (int copy = 1; !m_file && (copy == 1 || errno == EEXIST); ++copy) {
        m_path = copy == 1 ? runPath + ".log" : fmt::format("{}.{}.log", runPath, copy);
        m_file = Descriptor(::open(m_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
    }
    if (!m_file)
        throw Error(fmt::format("cannot write {}: {}", quote(m_path), errnoText(errno)),
                    "Choose another place with -o.");
}

void OutputCapture::add(Journal& journal, Time now, const std::string& bytes) {
    if (m_use == Use::Store)
        m_lines.add(journal, now, bytes);
    else if (!bytes.empty())
        journal.edit([&](Changes& changes) { changes.passedOn += bytes; });
}

void OutputCapture::copyTo(Journal& journal, Time now) {
    const FileTail::Piece piece = m_tail.read(m_file, now);
    m_skipped |= piece.afterGap;
    if (piece.afterGap)
        add(journal, now, "\n[Output came too fast to keep here. All of it is in the .log file beside the run.]\n");
    add(journal, now, piece.bytes);
}

void OutputCapture::finish(Journal& journal, Time now, bool stillWritten) {
    m_tail.allowMore();
    copyTo(journal, now);
    m_lines.finish(journal);
    if (stillWritten)
        add(journal, now, "\n[Later output is in the .log file beside the run.]\n");
}

void OutputCapture::removeIfCopied() const {
    if (!m_skipped && m_tail.position() < 256 * kKiB)
        ::unlink(m_path.c_str());
}

} // namespace tidemark
