#include "model/record/guard.h"

namespace tidemark {
namespace {

/// A generation that is restarted younger than this is part of a storm.
constexpr Time kQuickLife = 60s;
constexpr Time kFirstBackOff = 500ms;
constexpr Time kLongestBackOff = 5min;

} // namespace

std::map<std::string, std::string> variablesFor(const Breach& breach, int pid, const std::string& runPath) {
    return {{"TIDEMARK_PID", std::to_string(pid)},
            {"TIDEMARK_RULE", breach.rule},
            {"TIDEMARK_BYTES", std::to_string(breach.bytes)},
            {"TIDEMARK_THRESHOLD_BYTES", std::to_string(breach.threshold)},
            {"TIDEMARK_BASELINE_BYTES", breach.baseline ? std::to_string(*breach.baseline) : ""},
            {"TIDEMARK_AGE_S", std::to_string(breach.age / 1s)},
            {"TIDEMARK_SUMMARY", breach.text()},
            {"TIDEMARK_RUN", runPath}};
}

void Guard::read(Time now, const TreeStatus& tree) {
    if (tree.rss == 0)
        return;
    if (std::exchange(m_generation, tree.generation) != tree.generation) {
        m_watch.emplace(m_policy, m_interval, tree.rootAge < 1s);
        m_born = now - (tree.rootAge < 1s ? Time{} : tree.rootAge);
        m_breach.reset();
        m_deadline.reset();
    }
    if (!m_breach)
        m_breach = m_watch->read(now - m_born, TreeSize::of(tree.rss, tree.largestRss, tree.pssAwaited ? 0 : tree.pss));
}

Guard::Step Guard::next(Time now, bool childrenLeft) {
    if (m_breach && !m_deadline) {
        m_deadline = now + m_grace;
        m_ended = false;
        m_quickRestarts = m_breach->age < kQuickLife ? std::min(m_quickRestarts + 1, 20) : 0;
        m_backOff =
            m_quickRestarts < 2 ? Time{} : std::min(kLongestBackOff, kFirstBackOff * (1 << (m_quickRestarts - 2)));
        return Step::Breached;
    }
    if (!restarting())
        return Step::None;
    if (childrenLeft)
        return now >= *m_deadline && !m_ended ? Step::Kill : Step::None;
    if (!std::exchange(m_ended, true))
        m_deadline = now + m_backOff;
    if (now < *m_deadline)
        return Step::None;
    m_breach.reset();
    m_deadline.reset();
    return Step::Launch;
}

} // namespace tidemark
