// The series of one dimension in one process.
#pragma once

#include "model/record/journal.h"

namespace tidemark {

class GroupTracks {
public:
    GroupTracks(Dimension dimension, ProcessId process) : m_dimension(dimension), m_process(process) {}

    /// A reading of all the groups: one that is not listed holds nothing. A group gets its series only once it has
    /// reached `smallest`, and until then is part of the remainder.
    void read(Journal& journal, Time time, const std::map<std::string, Bytes>& sizes, Bytes smallest = 1) {
        std::vector<std::pair<Bytes, std::string>> fresh;
        for (const auto& [name, bytes] : sizes)
            if (bytes >= smallest && !m_tracks.contains(name))
                fresh.emplace_back(bytes, name);
        std::ranges::sort(fresh, std::greater());
        for (const auto& [bytes, name] : fresh)
            if (m_tracks.size() < kMostGroups && m_tracks.try_emplace(name).second &&
                m_lastTime) // It held next to nothing at the reading before.
                m_tracks[name].add(journal, {*m_lastTime, 0},
                                   [&, &group = name] { return SeriesKey{m_dimension, group, m_process}; });
        m_lastTime = time;
        for (auto& [name, track] : m_tracks) {
            const auto size = sizes.find(name);
            track.add(journal, {time, size == sizes.end() ? 0 : size->second},
                      [&, &group = name] { return SeriesKey{m_dimension, group, m_process}; });
        }
    }

    void openGap(Journal& journal) {
        m_lastTime.reset();
        for (auto& [name, track] : m_tracks)
            track.openGap(journal);
    }

    static constexpr std::size_t kMostGroups = 5000;

private:
    Dimension m_dimension;
    ProcessId m_process;
    std::optional<Time> m_lastTime;
    std::map<std::string, Track> m_tracks;
};

} // namespace tidemark
