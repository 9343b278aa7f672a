// What the command line writes: results on standard output, and everything else on standard error.
#pragma once

#include <string_view>

namespace tidemark {

/// Throws if the result cannot be written in full.
void print(std::string_view result);
/// One line, prefixed with our name so that it stands out from a target's own output.
void tell(std::string_view message) noexcept;
/// Rewrites the status line, if standard error is a terminal. The next message replaces it.
void showStatus(std::string_view line);

} // namespace tidemark
