#include "model/runtimes/python/test_phases.h"

#include <utility>

namespace tidemark::python {

TestPhases::Change TestPhases::see(std::string_view value) {
    // A test may clear the environment and put it back, so only a setup begins one and only a teardown can end one.
    constexpr std::string_view kSetup = " (setup)";
    if (value.empty())
        return m_tearsDown ? Change{.ended = std::exchange(m_test, {})} : Change{};
    const bool wasTearingDown = std::exchange(m_tearsDown, value.ends_with(" (teardown)"));
    if (!value.ends_with(kSetup))
        return {};
    const std::string name(value.substr(0, value.size() - kSetup.size()));
    return name == m_test && !wasTearingDown ? Change{} : Change{std::exchange(m_test, name), name};
}

} // namespace tidemark::python
