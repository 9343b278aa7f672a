// The dimensions that a census of objects writes, and the names with a meaning of their own.
#pragma once

#include <string>
#include <string_view>

namespace tidemark::objects {

/// CPython's series have this before their dimension. To a Run, a dimension without it stands for both.
inline constexpr std::string_view kPythonPrefix = "python-";
inline constexpr const char* kPythonTypes = "python-type";
inline constexpr const char* kPythonOwners = "python-owner";

inline constexpr const char* kTypes = "type";
inline constexpr const char* kOwners = "owner";
// The values of these two are numbers of objects.
inline constexpr const char* kTypeCounts = "type-count";
inline constexpr const char* kOwnerCounts = "owner-count";
/// The bytes of one type under one owner, which lets a finding name both without guessing.
inline constexpr const char* kHoldings = "holding";
inline constexpr std::string_view kHeldBy = " held by ";
/// Large containers within the owners, by their paths: what each retains, its length, and its greatest length if it has
/// one.
inline constexpr const char* kContainers = "container";
inline constexpr const char* kContainerLengths = "container-count";
inline constexpr const char* kCapacities = "capacity";
/// The used and the free bytes of each of malloc's arenas.
inline constexpr const char* kArenas = "arena";
/// Its series count the rounds of censuses, and so say when the others were measured.
inline constexpr const char* kCensuses = "census";

inline std::string_view withoutPrefix(std::string_view dimension) {
    return dimension.substr(dimension.starts_with(kPythonPrefix) ? kPythonPrefix.size() : 0);
}

inline std::string holdingName(const std::string& type, const std::string& owner) {
    return std::string(type).append(kHeldBy).append(owner);
}

/// "app.serve()" of "app.serve().buffer", and empty for any other owner. The length of a container of that name is the
/// number of its calls that have not returned.
inline std::string functionOfLocal(const std::string& owner) {
    const std::size_t at = owner.find("().");
    return at == std::string::npos || owner.find(' ') < at ? "" : owner.substr(0, at + 2);
}

namespace owner {
inline constexpr const char* kShared = "Shared";
inline constexpr const char* kCache = " (lru_cache)"; ///< Follows the function's name.
inline constexpr const char* kLost = "Lost";
inline constexpr const char* kNotTraced = "Not traced";
inline constexpr const char* kOtherMemory = "Other mapped memory";
/// A python-owner, of which the next two are containers.
inline constexpr const char* kUnowned = "C code, or uncollected garbage";
inline constexpr const char* kHeldByC = "Held by C code";
inline constexpr const char* kGarbage = "Garbage that awaits collection";
} // namespace owner

} // namespace tidemark::objects
