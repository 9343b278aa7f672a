// Decides when growth is worth waking someone for.
#pragma once

#include "model/analysis/diagnosis/verdict.h"

namespace tidemark {

/// A verdict is wrong now and then, so one that is asked for every minute would soon ring for any service. Growth is
/// established only once it has held for long, and is large beside what healthy services do.
class GrowthAlarm {
public:
    /// Call it with each new verdict on a live run. True if this one should ring: once when growth is established, and
    /// again only after it has ended, or its rate has doubled.
    bool ringsFor(const Run& run, const Verdict& verdict);
    bool established() const { return m_rung.has_value(); }

private:
    /// Looks in a row that said the same.
    struct Streak {
        Time since{};
        int looks = 0;

        void note(bool holds, Time now);
        bool hasLasted(Time length, Time now) const;
    };
    struct Rung {
        double rate = 0;
        Time length{};
    };

    Streak m_growing;
    Streak m_calm;
    Streak m_doubled;
    std::optional<Rung> m_rung;
};

} // namespace tidemark
