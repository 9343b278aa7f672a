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
    std::string function{};
    bool mixed = false; ///< Some of the folded frames are of other libraries.

    void foldIn(const std::string& library) {
        ++folded;
        mixed |= library != label;
    }
    auto operator<=>(const ShownFrame&) const = default;
};

/// Innermost first. With `withRuntime`, for memory that no name holds, it also shows whichever native code may have
/// lost it: an extension that called back, or else the interpreter.
std::vector<ShownFrame> shownFrames(OwnCode& code, StackId stack, bool withRuntime);

} // namespace tidemark
