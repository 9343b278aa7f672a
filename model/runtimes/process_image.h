// A process as the readers of heaps see it: memory, mappings, threads and files. They know nothing else of the system.
#pragma once

#include "model/runtimes/census_budget.h"
#include "model/runtimes/mappings.h"
#include "model/symbols/debug_files.h"

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace tidemark {

enum class PageState : std::uint8_t {
    Absent, ///< It has what its file has, or else zeros.
    Shared, ///< With another process, or the page of zeros that stands for any that was only read.
    Own,
    Swapped,
};

class ProcessImage {
public:
    struct Thread {
        int id = 0;
        bool isMain = false;
        std::string name;
        /// Where it is blocked. They are 0 while it runs.
        Address stackPointer = 0;
        Address code = 0;
        std::vector<Address> arguments; ///< Of its system call.
    };

    struct Sizes {
        Bytes anonymous = 0; ///< Resident.
        Bytes swapped = 0;
    };

    /// That of the program that the process ran when this was opened.
    class Memory {
    public:
        virtual ~Memory() = default;

        /// Of consecutive pages.
        virtual void readStates(Address start, std::span<PageState> states) const = 0;
        /// Returns how much it got. Reading a page that is not resident makes it so.
        virtual std::size_t read(Address start, std::span<char> bytes) const = 0;
        virtual bool alive() const = 0;
    };

    virtual ~ProcessImage() = default;

    /// Throws if we may not read it.
    virtual std::unique_ptr<Memory> openMemory() const = 0;
    /// The private, readable ones, in rising order.
    virtual std::vector<Mapping> mappings() const = 0;
    /// In rising order. It may cost a millisecond for each 100 MiB.
    virtual std::vector<Region> regions() const = 0;
    virtual std::vector<Thread> threads(CensusBudget& budget) const = 0;
    virtual Sizes sizes() const = 0;

    // None of these three is valid if there is no such file.
    virtual Descriptor fileAt(const std::string& path) const = 0;
    /// The very file that is mapped there, though another may have taken its path.
    virtual Descriptor fileOf(const Mapping& mapping) const = 0;
    virtual Descriptor debugFile(const DebugFileQuery& query) const = 0;
};

} // namespace tidemark
