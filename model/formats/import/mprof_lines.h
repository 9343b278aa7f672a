// Parses the lines of an mprof .dat file, without yet deciding what they mean.
#pragma once

#include "model/core/units.h"
#include "model/formats/import/import.h"
#include "model/formats/import/line_reader.h"
#include "model/system/spool.h"

namespace tidemark::mprof {

struct Child {
    int id = 0; ///< The PID from version 0.61 on; before that, a position in the tick's list.
    Bytes bytes = 0;
    Time time{};
};

/// One MEM line and the CHLD lines after it. Times count from the Unix epoch.
struct Tick {
    Time time{};
    Bytes bytes = 0; ///< 0 for a dying process, negative for a failed reading.
    std::uint32_t firstChild = 0;
    std::uint32_t children = 0;
    bool cutShort = false; ///< A child vanished while mprof read the list, so those after it are missing.
};

/// What one invocation of mprof wrote.
struct Recording {
    std::string command;
    Spool<Tick> ticks;
    Spool<Child> children;

    std::vector<Child> childrenOf(const Tick& tick) const {
        std::vector<Child> listed(tick.children);
        for (std::size_t i = 0; i < listed.size(); ++i)
            listed[i] = children[tick.firstChild + i];
        return listed;
    }
};

struct Span {
    std::string label;
    TimeRange when;
    Bytes change = 0;
};

struct File {
    std::vector<Recording> recordings;
    std::vector<Span> spans;
    std::vector<std::string> problems;
};

bool recognises(std::string_view beginning);
File parse(LineReader& lines);

} // namespace tidemark::mprof
