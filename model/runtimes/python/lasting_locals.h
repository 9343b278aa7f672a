// Tells the locals that keep their object from one census to the next from those that come and go.
#pragma once

#include "model/runtimes/mappings.h"

#include <map>
#include <set>

namespace tidemark::python {

/// One process's.
class LastingLocals {
public:
    /// A local such as "app.main().rows" may have an object in each of several threads or tasks. A function has none.
    using Bindings = std::map<std::string, std::set<Address>>;

    /// For each census, before the questions about it.
    void see(const Bindings& now);

    /// Whether it has let go of its objects too often to be taken for lasting.
    bool passes(const std::string& name) const;
    /// Whether the census before this one did not find a call of the function. At the first, none is new.
    bool isNewCall(const std::string& function) const;
    /// The number of the census that first met it. It is the present one for a name that is not followed.
    int firstSeen(const std::string& name) const;

private:
    struct History {
        std::set<Address> objects;
        int first = 0;
        int last = 0;
        int beforeLast = 0; ///< The last two censuses that met it.
        int misses = 0;
        bool passes = false;
    };

    std::map<std::string, History> m_histories;
    int m_census = 0;
};

} // namespace tidemark::python
