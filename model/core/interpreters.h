// The runtimes whose objects Tidemark cannot read. Their variables are not C's, so whichever global or stack reaches
// their memory is not its owner, and what seems lost may be held in a way of their own.
#pragma once

#include "model/core/units.h"

#include <string_view>

namespace tidemark {

struct Interpreter {
    std::string_view language;
    std::string_view program; ///< Which a version or a variant may follow: "php8.2", "php-fpm".
    /// Only one that takes the process over. Many programs embed Lua, Perl or Tcl for a small part of their work.
    std::string_view library;
    std::string_view tool; ///< It shows what is live in the heap.
    /// How far its pages can rise on garbage alone, before several collections must have run. 0 if it counts
    /// references, and so frees at once.
    Bytes garbage = 0;
};

/// Null for the path or the name of any other program.
const Interpreter* interpreterRunAs(std::string_view program);
/// Null for any other file.
const Interpreter* interpreterInLibrary(std::string_view path);

} // namespace tidemark
