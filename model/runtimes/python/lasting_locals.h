// Tells the locals that keep their object from one census to the next from those that come and go.
#pragma once

#include "model/runtimes/mappings.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace tidemark::python {

/// One process's. A name such as "app.main().rows" may have an object in each of several threads or tasks.
class LastingLocals {
public:
    using Bindings = std::map<std::string, std::set<Address>>;

    /// For each census, before the questions about it.
    void see(Bindings now) {
        constexpr std::size_t kMostRemembered = 8192; // A program may make new functions for ever.
        if (m_passing.size() > kMostRemembered)
            m_passing.clear();
        for (const auto& [name, objects] : m_now)
            if (const auto still = now.find(name); still == now.end() || !std::ranges::includes(still->second, objects))
                m_passing.insert(name);
        m_before = std::exchange(m_now, std::move(now));
    }

    /// Whether it has ever let go of an object.
    bool passes(const std::string& name) const { return m_passing.contains(name); }
    bool hasLasted(const std::string& name) const { return m_before.contains(name) && !passes(name); }

private:
    Bindings m_before;
    Bindings m_now;
    std::set<std::string> m_passing;
};

} // namespace tidemark::python
