// How the way from an object to one that it holds is spelt.
#pragma once

#include <algorithm>
#include <fmt/format.h>

namespace tidemark::python {

/// A run's masking finds keys by these brackets.
inline std::string pathToItem(const std::string& path, const std::string& key) {
    return fmt::format("{}[\"{}\"]", path, key);
}

/// A name that no code could have written was set from data, and so is spelt as a key.
inline std::string pathToAttribute(const std::string& path, const std::string& name) {
    const bool identifier =
        std::ranges::all_of(name, [](unsigned char c) { return c >= 0x80 || c == '_' || std::isalnum(c); });
    return identifier ? path + "." + name : pathToItem(path + ".__dict__", name);
}

} // namespace tidemark::python
