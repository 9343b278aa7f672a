// The far end of --host. Standard input and output are the connection, so a target gets neither.
#include "app/cli/commands.h"
#include "app/cli/recording_command.h"
#include "model/core/error.h"
#include "model/core/version.h"
#include "model/record/remote/wire.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace tidemark {

int serveCommand(const Arguments& arguments) {
    Options("serve", "", "The remote half of run --host and attach --host, which start it themselves.")
        .parse(arguments, 0, 0);
    const Descriptor input(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3));
    const Descriptor output(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
    if (isatty(input.number()))
        throw Error("serve is not for a terminal", "Use run --host or attach --host.");
    dup2(Descriptor::openToRead("/dev/null").number(), STDIN_FILENO);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    output.write(fmt::format("\n{}{} {}\n", wire::kGreeting, wire::kVersion, version()));

    std::string bytes;
    std::optional<wire::Message> message;
    while (!(message = wire::decode(bytes)))
        if (!wire::receive(input, bytes, 1min))
            throw Error("the connection closed before a command came");
    Arguments& words = message->words;
    if (words.empty() || (words[0] != "run" && words[0] != "attach"))
        throw Error("only run and attach can be served");
    const bool launches = words[0] == "run";
    words[0] = fmt::format("--served={}:{}", input.number(), output.number());
    return (launches ? runCommand : attachCommand)(words);
}

} // namespace tidemark
