// What a census calls blocks of malloc that have no class.
#pragma once

#include <cstdint>
#include <string>

namespace tidemark {

/// "488-byte blocks", or "blocks of 8 to 16 KiB". The size that was asked for is not kept.
std::string sizeClassName(std::uint64_t usable);
/// "blocks from parse config.c:40".
std::string siteClassName(const std::string& site);
/// Whether a type has one of those two names.
bool isClassless(std::string_view type);

} // namespace tidemark
