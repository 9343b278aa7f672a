// What debug information says of types and variables, as plain values.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace tidemark {

struct Layout {
    enum Kind {
        Opaque, ///< Anything without fields to tell apart: a number, an array, a union, a standard container.
        Pointer,
        Record,
        Wrapper, ///< A library's record, such as a smart pointer or a mutex, whose fields mean nothing to its user.
    };
    struct Field {
        std::string name; ///< Empty for a base class.
        std::uint64_t offset = 0;
        const Layout* layout = nullptr;
    };

    Kind kind = Opaque;
    std::string name; ///< Without its namespace and its template arguments.
    std::uint64_t size = 0;
    std::vector<Field> fields;
    /// Of a pointer. It is read on demand, since most are never followed. It may give null.
    std::function<const Layout*()> target;
    enum Language { C, Cpp, Rust } language = Cpp;
    bool isNumber = false;
};

/// A variable of a function, at one place in its code.
struct LocalVariable {
    /// An optimiser may keep each part of a variable somewhere else.
    struct Piece {
        enum Place { Unknown, InRegister, AtRegister, AtFrame } place = Unknown;
        unsigned number = 0; ///< The register's, as DWARF counts.
        std::int64_t offset = 0;
        std::uint64_t size = 0;
    };

    std::string name;
    std::string scope; ///< "in main()", or "at server.cpp:40" in a function without a name.
    const Layout* layout = nullptr;
    /// A pointer that was passed in, or a variable of the standard library's: it leads to data, but is not its home.
    bool borrowed = false;
    std::vector<Piece> pieces;
};

} // namespace tidemark
