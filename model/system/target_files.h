// Opens files at paths that a target chose. A recorder that is root must not read, or block on, what the target
// could not: paths stay inside the target's root, and are opened with the target's rights.
#pragma once

#include "model/system/descriptor.h"
#include "model/system/proc.h"

#include <memory>

namespace tidemark {

/// Copies are cheap, and stay usable after the process has ended.
class TargetFiles {
public:
    static constexpr Bytes kLargestFile = 16 * kGiB;

    /// For a process that may have ended already, and that had these rights. Its root is then taken to be ours.
    TargetFiles(int pid, FileRights lastKnown);
    /// As above; one that has ended has only the rights of everybody.
    explicit TargetFiles(int pid);

    /// The same root, with the rights that this process has now if it still lives.
    TargetFiles withRightsOf(int pid) const;

    /// Valid only for an ordinary file of at most `largest` bytes, outside /proc and /sys.
    Descriptor open(const std::string& path, Bytes largest = kLargestFile) const;
    bool exists(const std::string& path) const { return bool(open(path)); }

    /// Whether anything at all has this path.
    bool isTaken(const std::string& path) const;

    /// Makes a file that did not exist. False on failure.
    bool create(const std::string& path, std::string_view content) const;
    /// Makes a folder that did not exist, which only the target's user can enter. Not valid on failure.
    Descriptor createFolder(const std::string& path) const;
    void remove(const std::string& path) const;
    /// A stream to the socket at this path, if the process `pid` is the one that listens there.
    Descriptor connect(const std::string& path, int pid) const;

private:
    std::shared_ptr<const Descriptor> m_root;
    FileRights m_rights;
};

/// The file that is mapped at this address, even if it has been replaced or is out of the process's reach by now.
/// The process has its content anyway. Only the executable can be had without being root.
Descriptor openMappedFile(int pid, std::uint64_t address);

} // namespace tidemark
