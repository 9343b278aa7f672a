#include "app/cli/commands.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/report_socket.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {

int markCommand(const Arguments& arguments) {
    Options options("mark", "TEXT",
                    "Marks this moment in the recording that launched the caller or, if none did, in all of yours.");
    const std::string text = printable(trimmed(fmt::to_string(fmt::join(options.parse(arguments, 1, SIZE_MAX), " "))));
    if (text.empty() || text.size() > kLongestReport - 24)
        throw Error("a mark's text must be between 1 and 1000 bytes long");
    if (sendReport("mark " + text) == 0)
        throw Error("no recording of yours is running", "Start one with tidemark run or tidemark attach.");
    return 0;
}

} // namespace tidemark
