#include "app/cli/commands.h"
#include "app/cli/terminal.h"
#include "app/cli/window_program.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/core/version.h"

#include <filesystem>
#include <fmt/format.h>

namespace tidemark {
namespace {

struct Command {
    std::string_view name;
    const char* summary;
    int (*perform)(const Arguments&);
};

constexpr Command kCommands[] = {
    {"run", "Launch a command and record it", runCommand},
    {"attach", "Record running processes", attachCommand},
    {"report", "Say what the memory did", reportCommand},
    {"groups", "List who holds the memory", groupsCommand},
    {"explain", "Show one holder in full, with its stacks and source", explainCommand},
    {"plot", "Draw runs as a picture", plotCommand},
    {"compare", "Say what changed between two runs", compareCommand},
    {"check", "Fail if a run is over its memory budget", checkCommand},
    {"policy", "Say when a restart policy would have fired", policyCommand},
    {"import", "Turn another tool's file into a run", importCommand},
    {"export", "Write a run's data for other tools", exportCommand},
    {"mark", "Mark this moment in a running recording", markCommand},
    {"doctor", "Say what can be recorded, and how to fix what cannot", doctorCommand},
    {"serve", "The remote half of --host, which starts it", serveCommand},
};

void printCommands() {
    std::string help = "Tidemark records a program's memory over time and says what it did.\n\n"
                       "Usage: tidemark [FILE...]   open the window; two files are compared\n"
                       "       tidemark COMMAND [--help]\n\nCommands:\n";
    for (const Command& command : kCommands)
        help += fmt::format("  {:<9}{}\n", command.name, command.summary);
    print(help);
}

int dispatch(const Arguments& arguments) {
    const std::string first = arguments.empty() ? "" : arguments.front();
    if (const auto* command = std::ranges::find(kCommands, first, &Command::name); command != std::end(kCommands))
        return command->perform({arguments.begin() + 1, arguments.end()});
    if (first == "--help" || first == "-h" || first == "help") {
        printCommands();
        return 0;
    }
    if (first == "--version") {
        print(fmt::format("tidemark {}\n", version()));
        return 0;
    }
    for (const std::string& file : arguments)
        if (std::error_code missing; !std::filesystem::exists(file, missing))
            throw Error(quote(file) + " is neither a command nor a file", "See tidemark --help.");
    openWindow(arguments);
}

} // namespace
} // namespace tidemark

int main(int argc, char** argv) {
    using namespace tidemark;
    try {
        return dispatch({argv + 1, argv + argc});
    } catch (const Options::HelpShown&) {
        return 0;
    } catch (const Error& error) {
        tell(error.what());
        return error.exitStatus();
    } catch (const std::exception& problem) {
        tell(printable(messageOf(problem)));
        return Error::kFailure;
    }
}
