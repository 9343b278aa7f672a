// Hands work to tidemark-gui, the only part that needs Qt.
#pragma once

#include "app/cli/options.h"

namespace tidemark {

/// Its path. Throws if it is not installed.
std::string windowProgram();
/// Throws if there is no display.
void requireDisplay();

[[noreturn]] void openWindow(const Arguments& files);
/// Becomes tidemark-gui, which draws a picture without a display. `request` is JSON: see app/gui/picture_command.h.
[[noreturn]] void drawPicture(const std::string& request, const Arguments& paths);

} // namespace tidemark
