// A stack as a person reads it: the user's frames, the library's that tell something, and the rest folded.
#pragma once

#include "model/analysis/holders/own_code.h"

namespace tidemark {

struct ShownFrame {
    std::string label; ///< For folded frames, their library or package.
    bool own = false;
    int folded = 0; ///< How many frames it stands for, if it is a run of other people's.
    std::string file;
    int line = 0;
    std::string place; ///< "shop/views.py:44", if it has a line.

    auto operator<=>(const ShownFrame&) const = default;
};

/// Innermost first. An interpreter's own frames are left out, unless `withRuntime`.
std::vector<ShownFrame> shownFrames(OwnCode& code, StackId stack, bool withRuntime);

} // namespace tidemark
