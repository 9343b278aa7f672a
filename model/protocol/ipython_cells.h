// How a Jupyter kernel gets the script that tells of its cells.
//
// A kernel runs the file that PYTHONSTARTUP names. The agent sets that inside a kernel alone, and the script puts back
// what was there. The agent's copy may use only libc.
#pragma once

#include <string_view>

namespace tidemark::protocol::ipython {

inline constexpr const char* kScriptVariable = "TIDEMARK_IPYTHON_SCRIPT";
inline constexpr const char* kStartupVariable = "PYTHONSTARTUP";
inline constexpr const char* kUsersStartupVariable = "TIDEMARK_PYTHONSTARTUP";

/// As in "python -m ipykernel_launcher -f FILE".
inline bool isKernel(const char* const* arguments) {
    for (const char* const* argument = arguments; argument[0] && argument[1]; ++argument)
        if (const std::string_view next = argument[1];
            std::string_view(argument[0]) == "-m" && (next == "ipykernel_launcher" || next == "ipykernel"))
            return true;
    return false;
}

} // namespace tidemark::protocol::ipython
