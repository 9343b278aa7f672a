#include "app/cli/window_program.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/launch.h"

#include <unistd.h>

namespace tidemark {
namespace {

[[noreturn]] void becomeWindowProgram(Arguments arguments, const Arguments& paths) {
    arguments.insert(arguments.begin(), windowProgram());
    arguments.insert(arguments.end(), paths.begin(), paths.end());
    execute(arguments);
    throw Error("cannot start " + quote(arguments.front()) + ": " + errnoText(errno), "Install Tidemark again.");
}

} // namespace

std::string windowProgram() {
    std::string path = besideThisProgram("tidemark-gui");
    if (access(path.c_str(), X_OK) != 0)
        throw Error("windows and pictures need tidemark-gui, which is not installed beside tidemark",
                    "Install it, or copy the run to a desktop.");
    return path;
}

void requireDisplay() {
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        if (const char* value = std::getenv(name); value && *value)
            return;
    throw Error("there is no display to open a window on", "Use tidemark report or tidemark plot, which need none.");
}

void openWindow(const Arguments& files) {
    requireDisplay();
    becomeWindowProgram({"--"}, files);
}

void drawPicture(const std::string& request, const Arguments& paths) {
    // A tenth of the time for a long file goes into faulting in fresh pages, and huge ones save most of that.
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0);
    becomeWindowProgram({"--picture", request}, paths);
}

} // namespace tidemark
