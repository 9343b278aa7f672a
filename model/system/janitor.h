// Undoes what the recorder has changed outside itself, even if the recorder is killed.
#pragma once

#include "model/system/helper_process.h"

#include <array>
#include <memory>
#include <mutex>
#include <vector>

namespace tidemark {

/// A helper process in a session of its own. When the recorder is gone, it carries out the chores that are left.
class Janitor {
public:
    /// What to do with a descriptor.
    struct Order {
        enum class Kind { RestoreWord, RemoveFolder, Withdraw };
        Kind kind{};
        std::size_t slot = 0;
        std::uint64_t address = 0;
        std::int64_t ours = 0;
        std::int64_t original = 0;
        std::array<char, 64> name{};
    };

    /// Is carried out when this is destroyed, or else by the janitor, which must outlive it.
    class Chore {
    public:
        Chore(Janitor& janitor, const Order& order, Descriptor subject);
        ~Chore();
        Chore(const Chore&) = delete;
        Chore& operator=(const Chore&) = delete;

        const Descriptor& subject() const { return m_subject; }

    private:
        Janitor& m_janitor;
        Order m_order;
        Descriptor m_subject;
    };

    Janitor();

    // These throw if the janitor cannot take the chore, and the change must then not be made.
    /// `memory` is a process's, open for reading and writing. A word that is no longer `ours` is left alone.
    std::unique_ptr<Chore> restoreWord(Descriptor memory, std::uint64_t address, std::int64_t ours,
                                       std::int64_t original);
    /// With the files in it. `name` is the last part of its path.
    std::unique_ptr<Chore> removeFolder(Descriptor folder, std::string_view name);

private:
    HelperProcess m_helper;
    std::mutex m_mutex;
    std::vector<bool> m_taken; ///< For each of the helper's slots.
};

} // namespace tidemark
