#include "model/runtimes/python/lasting_locals.h"

#include <algorithm>
#include <utility>

namespace tidemark::python {
namespace {

/// A census can miss a task that is just being switched, so one miss in this many is forgiven.
constexpr int kCensusesForAMiss = 4;
/// A program may make new functions for ever.
constexpr std::size_t kMostRemembered = 8192;

} // namespace

void LastingLocals::see(const Bindings& now) {
    ++m_census;
    if (m_histories.size() > kMostRemembered)
        std::erase_if(m_histories, [&](const auto& each) { return !now.contains(each.first); });
    for (auto& [name, history] : m_histories) {
        const auto still = now.find(name);
        if (still == now.end() || !std::ranges::includes(still->second, history.objects))
            ++history.misses;
        history.passes |= history.misses * kCensusesForAMiss > m_census - history.first + 1;
    }
    for (const auto& [name, objects] : now) {
        History& history = m_histories.try_emplace(name, History{.first = m_census}).first->second;
        history.objects = objects;
        history.beforeLast = std::exchange(history.last, m_census);
    }
}

bool LastingLocals::isNewCall(const std::string& function) const {
    const auto known = m_histories.find(function);
    return known != m_histories.end() && known->second.beforeLast < m_census - 1;
}

bool LastingLocals::passes(const std::string& name) const {
    const auto known = m_histories.find(name);
    return known == m_histories.end() || known->second.passes;
}

int LastingLocals::firstSeen(const std::string& name) const {
    const auto known = m_histories.find(name);
    return known == m_histories.end() ? m_census : known->second.first;
}

} // namespace tidemark::python
