// Looks at a program's variables as its heap reaches a new peak. A peak may last for a tenth of a second, which no
// census can catch, so this has a thread of its own and reads only what the variables lead to.
#pragma once

#include "model/record/census/census_pace.h"
#include "model/record/heap/stack_writer.h"
#include "model/record/run_clock.h"

namespace tidemark {

/// Tells when one process's heap has reached a peak that is worth a look.
class PeakNotice {
public:
    bool isNew(Bytes heap, Bytes inherited);

private:
    Bytes m_noticed = 0;
    bool m_fellSince = false;
};

class PeakProbe {
public:
    PeakProbe(Journal& journal, StackWriter& stacks, const RunClock& clock);

    /// As soon as it can, and again a moment later, when what was being made has got its name.
    void lookAt(ProcessId process, int pid);

private:
    struct Wanted {
        int pid = 0;
        Time due{};
        bool again = true;
    };

    void work(const std::stop_token& stop);
    void look(ProcessId process, int pid, Glance glance, const std::stop_token& stop);

    Journal& m_journal;
    StackWriter& m_stacks;
    const RunClock& m_clock;
    CensusCredit m_credit;
    ProcessId m_opened = ProcessId::Tree;
    std::unique_ptr<Runtime> m_runtime; ///< Of that process, if it names its variables.

    std::mutex m_mutex;
    std::condition_variable_any m_wakeUp;
    std::map<ProcessId, Wanted> m_wanted;
    bool m_changed = false;
    std::jthread m_thread;
};

} // namespace tidemark
