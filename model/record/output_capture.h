// Copies what a launched program prints into the run, or to the other end of a remote recording.
#pragma once

#include "model/record/file_tail.h"

namespace tidemark {

/// The program writes to an ordinary file, not a pipe: a pipe would stall it when the recorder is slow, and kill
/// it when the recorder is gone.
class OutputCapture {
public:
    enum class Use { Store, PassOn };

    /// The file is `runPath` with ".log" added, and a number if that name is taken.
    OutputCapture(const std::string& runPath, Use use);

    const Descriptor& file() const { return m_file; }
    void copyTo(Journal& journal, Time now);
    /// Copies the rest. With `stillWritten`, it says where later output goes.
    void finish(Journal& journal, Time now, bool stillWritten);
    /// Call once nothing writes to the file any more. It stays if the run lacks part of it.
    void removeIfCopied() const;

private:
    void add(Journal& journal, Time now, const std::string& bytes);

    Use m_use;
    std::string m_path;
    Descriptor m_file;
    FileTail m_tail;
    LineSplitter m_lines;
    bool m_skipped = false;
};

} // namespace tidemark
