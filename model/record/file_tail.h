// Follows a file that a program is writing, and gives its lines the times at which they came.
#pragma once

#include "model/record/journal.h"
#include "model/system/descriptor.h"

namespace tidemark {

/// A program that writes without end must not keep the recorder busy, so it gets only so much for each second.
class FileTail {
public:
    struct Piece {
        std::string bytes;
        bool afterGap = false; ///< More had been written, and this is the end of it, from the start of a line.
    };

    explicit FileTail(std::size_t position = 0) : m_position(position) {}

    /// What is new. A file that has been cut is read from its start.
    Piece read(const Descriptor& file, Time now);
    /// For a last reading, which cannot wait.
    void allowMore() { m_allowance = kMostAtOnce; }
    std::size_t position() const { return m_position; }

private:
    static constexpr std::size_t kMostAtOnce = 128 * kKiB;

    std::size_t m_position;
    std::size_t m_allowance = kMostAtOnce;
    Time m_now{};
};

/// A line is stored once it is whole, since a secret can be known only then. It has the time of its beginning.
class LineSplitter {
public:
    void add(Journal& journal, Time now, std::string_view bytes);
    /// Stores the last line, though it has no ending.
    void finish(Journal& journal);

private:
    std::string m_unfinished;
    Time m_since{};
};

/// For --log: the lines that are added to a file from now on, also after it has been rotated.
class LogFollower {
public:
    /// The file need not exist yet. Throws if it does, and cannot be read.
    explicit LogFollower(std::string path);

    void copyTo(Journal& journal, Time now);
    void finish(Journal& journal, Time now);

private:
    /// Returns whether the path leads to another file than the one that was open.
    bool reopen();

    std::string m_path;
    Descriptor m_file;
    FileTail m_tail;
    LineSplitter m_lines;
};

} // namespace tidemark
