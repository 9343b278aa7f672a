#include "model/record/output_capture.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tidemark {

OutputCapture::OutputCapture(const std::string& runPath) {
    const AsInvokingUser user;
    for (int copy = 1; !m_file && (copy == 1 || errno == EEXIST); ++copy) {
        m_path = copy == 1 ? runPath + ".log" : fmt::format("{}.{}.log", runPath, copy);
        m_file = Descriptor(::open(m_path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
    }
    if (!m_file)
        throw Error(fmt::format("cannot write {}: {}", quote(m_path), errnoText(errno)),
                    "Choose another place with -o.");
}

void OutputCapture::copyTo(Journal& journal) {
    constexpr std::size_t kMostPerCommit = 64 * kKiB;
    struct stat file{};
    if (fstat(m_file.number(), &file) != 0 || std::size_t(file.st_size) <= m_copied)
        return;
    const std::size_t from =
        std::max(m_copied, std::size_t(file.st_size) - std::min<std::size_t>(file.st_size, kMostPerCommit));
    const std::string bytes = m_file.read(kMostPerCommit, from);
    journal.edit([&](Changes& changes) {
        changes.output += bytes;
        if (from == m_copied && changes.output.size() <= kMostPerCommit)
            return;
        m_skipped = true;
        changes.output = "\n[Output came too fast to keep here. All of it is in the .log file beside the run.]\n" +
                         changes.output.substr(changes.output.size() - std::min(changes.output.size(), kMostPerCommit));
    });
    m_copied = from + bytes.size();
}

void OutputCapture::removeIfCopied() const {
    if (!m_skipped && m_copied < 256 * kKiB)
        ::unlink(m_path.c_str());
}

} // namespace tidemark
