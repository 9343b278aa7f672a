// The dimensions that a census of Python objects writes, and the names with a meaning of their own.
#pragma once

#include <string>

namespace tidemark::python {

inline constexpr const char* kTypes = "python-type";
inline constexpr const char* kOwners = "python-owner";
// The values of these two are numbers of objects.
inline constexpr const char* kTypeCounts = "python-type-count";
inline constexpr const char* kOwnerCounts = "python-owner-count";

/// The bytes of one type under one owner, which lets a finding name both without guessing.
inline constexpr const char* kHoldings = "python-holding";
inline constexpr std::string_view kHeldBy = " held by ";

/// The run's one series of this dimension counts the rounds of censuses, and so says when the others were measured.
inline constexpr const char* kCensuses = "python-census";

inline std::string holdingName(const std::string& type, const std::string& owner) {
    return std::string(type).append(kHeldBy).append(owner);
}

namespace owner {

inline constexpr const char* kShared = "Shared";
inline constexpr const char* kUnowned = "C code, or uncollected garbage";
inline constexpr const char* kCache = " (lru_cache)"; ///< Follows the function's name.

} // namespace owner
} // namespace tidemark::python
