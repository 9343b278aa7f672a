// Tells where pytest's tests begin and end, from the values that it gives to PYTEST_CURRENT_TEST.
#pragma once

#include <optional>
#include <string>

namespace tidemark::python {

/// One process's. A test lasts from its setup to the end of its teardown.
class TestPhases {
public:
    struct Change {
        std::optional<std::string> ended;
        std::optional<std::string> begun;
    };

    /// `value` is such as "test_app.py::test_export[csv] (call)", or empty where the variable is taken out.
    Change see(std::string_view value);

private:
    std::optional<std::string> m_test;
    bool m_tearsDown = false;
};

} // namespace tidemark::python
