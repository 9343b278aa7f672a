// Gives a census the lines of Flight Recorder's samples of old objects, and those that started the threads.
#pragma once

#include "model/runtimes/jvm/flight_file.h"
#include "model/runtimes/jvm/heap_reader.h"

namespace tidemark::jvm {

/// A sample does not say how much it stands for, and is drawn only from what was allocated since the recording began.
/// So the samples of one owner and type share out what that has gained since then.
class FlightLines {
public:
    /// Returns what a census is to join to its objects.
    Sampled take(const FlightFile& file);

    /// For the census that was given that. It adds the stacks, with the sizes of their holdings.
    void weigh(HeapReading& reading);
    /// Where no owners are known, the samples share out what the whole heap has gained.
    void keepApart(Bytes survivors, HeapReading& reading);

private:
    using Frames = std::vector<SourceFrame>;
    using Cell = std::pair<std::string, std::string>; ///< An owner and a type.

    std::vector<LiveStack> m_stacks; ///< Of the last file: the objects', and then the threads'.
    std::size_t m_objects = 0;
    std::map<int, Frames> m_threadStarts; ///< A recording that takes over does not know the earlier ones.
    std::optional<std::map<Cell, Count>> m_atFirst;
    std::optional<Bytes> m_survivorsAtFirst;
};

} // namespace tidemark::jvm
