// What the name of a Java class tells.
#pragma once

#include <string>

namespace tidemark::jvm {

/// Whose code a class is. The user's has the first claim to what several hold.
enum class Origin { Own, Library, Jdk };

/// "byte[]" for "[B", and "java.util.Map" for "java/util/Map". What differs between runs is left out of the name of a
/// lambda or another hidden class.
std::string typeName(std::string_view internal);

/// Without its package.
std::string_view simpleName(std::string_view type);

/// A class does not say where it came from, but libraries keep to their makers' names.
Origin originOf(std::string_view type);

} // namespace tidemark::jvm
