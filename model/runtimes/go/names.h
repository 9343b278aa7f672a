// Go's names for functions, variables and types, which begin with the whole path of their package.
#pragma once

#include <string>
#include <string_view>

namespace tidemark::go {

/// "net/http" for "net/http.(*conn).serve".
std::string_view packageOf(std::string_view symbol);
bool isStandard(std::string_view package);
/// As its source has it: "map[string]*tsdb.Head" for "map[string]*github.com/prometheus/prometheus/tsdb.Head".
std::string withoutPaths(std::string_view name);

} // namespace tidemark::go
