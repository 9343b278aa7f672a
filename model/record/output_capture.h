// Copies what a launched program prints into the run.
#pragma once

#include "model/record/journal.h"
#include "model/system/descriptor.h"

namespace tidemark {

/// The program writes to an ordinary file, not a pipe: a pipe would stall it when the recorder is slow, and kill
/// it when the recorder is gone.
class OutputCapture {
public:
    /// The file is `runPath` with ".log" added, and a number if that name is taken.
    explicit OutputCapture(const std::string& runPath);

    const Descriptor& file() const { return m_file; }
    const std::string& path() const { return m_path; }
    void copyTo(Journal& journal);
    /// Call once nothing writes to the file any more. It stays if the run lacks part of it.
    void removeIfCopied() const;

private:
    std::string m_path;
    Descriptor m_file;
    std::size_t m_copied = 0;
    bool m_skipped = false;
};

} // namespace tidemark
