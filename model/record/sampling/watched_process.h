// Reads one process on every tick, and keeps its row and its series in the run up to date.
#pragma once

#include "model/core/kinds.h"
#include "model/record/group_tracks.h"
#include "model/system/memory_map.h"
#include "model/system/process_handle.h"

namespace tidemark {

struct Tick {
    Time time{};
    std::int64_t number = 0; ///< From 1.
    /// By the monotonic clock. The recorder was stopped if a reading comes later, and it is then not of this time.
    Time staleAt = Time::max();
};

class WatchedProcess {
public:
    /// `process` holds the ids and whether it was born in the run; the rest is read here.
    WatchedProcess(Journal& journal, const Proc& proc, ProcessHandle handle, const ProcStat& stat, Process process);

    const Process& process() const { return m_process; }
    const ProcessHandle& handle() const { return m_handle; }
    const ProcStat& stat() const { return m_stat; }
    /// The latest reading, or 0 while the process is exiting.
    Bytes rss() const { return m_exiting || !m_status ? 0 : *m_status->rss; }

    Bytes swap() const { return m_exiting || !m_status ? 0 : m_status->swap.value_or(0); }
    Bytes hugePages() const { return m_exiting || !m_status ? 0 : m_status->hugePages.value_or(0); }

    /// Whether it has had a processor since the last call. One that has not can neither have spiked nor have forked.
    bool hasRun();
    bool ran() const { return m_ran; }

    enum class Look {
        Repeat, ///< Takes its last reading again.
        Glance, ///< Reads the costlier files only if the cheap counters moved, which can delay news of a spike.
        Thorough,
    };
    /// Takes a reading; false once the process has ended.
    bool read(Tick tick, Look look);
    void addMemoryMap(Time time, const MemoryMap& map, Bytes counterError);
    /// The kernel says that RSS reached `bytes` at some moment since the last thorough reading.
    void addHighWater(Time now, Bytes bytes);
    void openGap();
    bool isZombieOf(int parentPid) const;
    /// It ended after its last reading; takes the status from the kernel where that can be known.
    void end();
    /// `waitStatus` is as wait() gives it.
    void end(Time time, std::optional<int> waitStatus);
    /// The recording ends while the process lives on.
    void release();

private:
    bool readDetails(Tick tick);
    bool readHidden(Tick tick);
    void readActivity(Time now);
    bool stillExists();
    void noticeExec(Tick tick, const ProcStat& stat);
    void add(Metric metric, Time time, std::optional<Bytes> value);
    /// Gives the tracks the latest reading, which is put off for as long as it only repeats.
    void catchUp();
    void publish(std::optional<std::int64_t> asOfTick);

    Journal& m_journal;
    const Proc& m_proc;
    ProcessHandle m_handle;
    Process m_process;
    ProcStat m_stat;
    std::string m_program;
    std::optional<ProcStatus> m_status;
    std::array<Track, std::size_t(Metric::Virtual) + 1> m_tracks;
    GroupTracks m_kinds{Dimension::Kind, m_process.id};
    GroupTracks m_mappings{Dimension::Mapping, m_process.id};
    std::array<Track, 3> m_activity;
    std::optional<Time> m_activityRead;
    Track m_transparentHugePages;
    Track m_counterErrors;
    Bytes m_counterError = 0;
    Time m_detailsRead{};
    Time m_commandRead{};
    bool m_ran = true;
    bool m_exiting = false;
    bool m_afterGap = false;
    std::optional<Time> m_unwritten;
    bool m_changed = true;
};

} // namespace tidemark
