#include "app/cli/terminal.h"

#include "model/core/text.h"
#include "model/system/output_file.h"

#include <atomic>
#include <cstdio>
#include <sys/ioctl.h>
#include <unistd.h>

namespace tidemark {
namespace {

constexpr const char* kClearLine = "\r\033[K";
std::atomic<bool> statusShown = false;

} // namespace

void print(std::string_view result) {
    if (statusShown.exchange(false))
        std::fputs(kClearLine, stderr);
    writeToStandardOutput(result);
}

void tell(std::string_view message) noexcept {
    std::fprintf(stderr, "%stidemark: %.*s\n", statusShown ? kClearLine : "", int(message.size()), message.data());
    statusShown = false;
}

void showStatus(std::string_view line) {
    winsize size{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0)
        return;
    std::fprintf(stderr, "%s%s", kClearLine, shortened(line, size.ws_col > 1 ? size.ws_col - 1 : 79).c_str());
    statusShown = true;
}

} // namespace tidemark
