// Parses the lines of an mprof .dat file, without yet deciding what they mean.
#pragma once

#include "model/core/units.h"
#include "model/formats/import.h"
#include "model/formats/line_reader.h"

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
    std::vector<Tick> ticks;
    std::vector<Child> children;

    std::span<const Child> childrenOf(const Tick& tick) const {
        return std::span(children).subspan(tick.firstChild, tick.children);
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
