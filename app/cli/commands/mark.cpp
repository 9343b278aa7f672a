#include "app/cli/commands.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/clock_times.h"
#include "model/store/run_file.h"
#include "model/store/run_reader.h"
#include "model/system/clock.h"
#include "model/system/report_socket.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace tidemark {

int markCommand(const Arguments& arguments) {
    Options options("mark", "TEXT [OPTIONS]",
                    "Marks this moment in the recording that launched the caller or, if none did, in all of yours.");
    std::string at;
    options.text("--at", "WHEN", at, "An earlier moment, by the clock: 14:32:05 or 2026-09-14T14:32");
    std::string file;
    options.text("--in", "FILE", file, "Mark this run file instead; --at may then be a time into the run too");
    const std::string text = printable(trimmed(fmt::to_string(fmt::join(options.parse(arguments, 1, SIZE_MAX), " "))));
    if (text.empty() || text.size() > kLongestReport - 24)
        throw Error("a mark's text must be between 1 and 1000 bytes long");
    if (!file.empty()) {
        RunReader reader(file, RunReader::Detail::Summaries);
        const RunInfo& run = reader.refresh({.metrics = {}, .dimensions = {}, .censuses = false}).info;
        if (at.empty() && !run.live)
            throw Error(quote(file) + " has ended, so a mark needs its moment", "Give one with --at.");
        addMark(file, at.empty() ? run.duration : momentWithin(run, at).time, text);
        return 0;
    }
    const std::string verb =
        at.empty() ? "mark" : fmt::format("mark-ago {}", timeSince(at, readClock(CLOCK_REALTIME)).count());
    if (sendReport(verb + " " + text) == 0)
        throw Error("no recording of yours is running",
                    "Start one with tidemark run or tidemark attach, or name a run file with --in.");
    return 0;
}

} // namespace tidemark
