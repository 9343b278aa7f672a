// What the inspector shows, as HTML in which all of the user's text is escaped.
#pragma once

#include "ui/state/inspection.h"
#include "ui/state/theme.h"

namespace tidemark {

/// The targets of its links. That of a finding is followed by the finding's number.
namespace inspector_link {
inline constexpr const char* kCopyStack = "copy";
inline constexpr const char* kEditor = "editor";
inline constexpr const char* kFinding = "finding/";
} // namespace inspector_link

/// A line of source has room for `columns` characters.
QString inspectorPage(const Inspected& inspected, const Theme& theme, int columns);

} // namespace tidemark
