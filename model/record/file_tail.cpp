#include "model/record/file_tail.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

namespace tidemark {
namespace {

constexpr std::size_t kLongestLogLine = 16 * kKiB;

struct stat factsOf(const Descriptor& file) {
    struct stat facts{};
    fstat(file.number(), &facts);
    return facts;
}

} // namespace

FileTail::Piece FileTail::read(const Descriptor& file, Time now) {
    const double earned = toSeconds(now - std::exchange(m_now, now)) * kMostAtOnce;
    m_allowance = std::min(kMostAtOnce, m_allowance + std::size_t(std::max(0.0, earned)));
    const auto size = std::size_t(factsOf(file).st_size);
    if (size < m_position)
        m_position = 0;
    const std::size_t waiting = size - m_position;
    if (waiting == 0 || m_allowance < std::min(waiting, kMostAtOnce))
        return {};
    const std::size_t wanted = std::min(waiting, kMostAtOnce);
    Piece piece{file.read(wanted, size - wanted), wanted < waiting};
    m_allowance -= wanted;
    m_position = size - wanted + piece.bytes.size();
    if (piece.afterGap)
        piece.bytes.erase(0, std::min(piece.bytes.find('\n'), piece.bytes.size() - 1) + 1);
    return piece;
}

void LineSplitter::add(Journal& journal, Time now, std::string_view bytes) {
    for (const char c : bytes) {
        // A progress bar goes back to the start of its line, and only what stays on it is kept.
        if (m_unfinished.ends_with('\r') && c != '\n' && c != '\r')
            m_unfinished.clear();
        if (m_unfinished.empty())
            m_since = now;
        m_unfinished += c;
        if (c == '\n' || m_unfinished.size() == kLongestLogLine)
            finish(journal);
    }
}

void LineSplitter::finish(Journal& journal) {
    if (m_unfinished.empty())
        return;
    std::string text = std::exchange(m_unfinished, {});
    text.erase(text.find_last_not_of("\r\n") + 1);
    journal.edit([&](Changes& changes) { changes.log.push_back({m_since, std::move(text)}); });
}

LogFollower::LogFollower(std::string path) : m_path(std::move(path)) {
    if (!reopen() && errno != ENOENT)
        throw Error(fmt::format("cannot read the log {}: {}", quote(m_path), errnoText(errno)));
    if (m_file && !S_ISREG(factsOf(m_file).st_mode))
        throw Error(fmt::format("the log {} is no ordinary file", quote(m_path)),
                    "For what a launched program prints, use --capture-output.");
    m_tail = FileTail(m_file ? std::size_t(factsOf(m_file).st_size) : 0);
}

bool LogFollower::reopen() {
    const AsInvokingUser user;
    Descriptor named(::open(m_path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
    if (!named || (m_file && factsOf(named).st_ino == factsOf(m_file).st_ino))
        return false;
    m_file = std::move(named);
    return true;
}

void LogFollower::copyTo(Journal& journal, Time now) {
    const auto copy = [&] {
        const FileTail::Piece piece = m_tail.read(m_file, now);
        if (piece.afterGap)
            m_lines.add(journal, now, "\n[The log grew too fast to keep all of it here.]\n");
        m_lines.add(journal, now, piece.bytes);
    };
    copy();
    if (!reopen())
        return;
    m_lines.finish(journal);
    m_tail = FileTail();
    copy();
}

void LogFollower::finish(Journal& journal, Time now) {
    m_tail.allowMore();
    copyTo(journal, now);
    m_lines.finish(journal);
    if (!m_file)
        journal.addNotSeen(now, fmt::format("The log {} never appeared.", quote(m_path)));
}

} // namespace tidemark
