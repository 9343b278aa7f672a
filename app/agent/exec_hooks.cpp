#include "app/agent/exec_hooks.h"

#include "app/agent/real.h"
#include "app/agent/sandbox.h"
#include "app/agent/tracker.h"
#include "model/protocol/program_check.h"

#include <alloca.h>
#include <cerrno>
#include <cstdarg>
#include <cstdlib>
#include <string_view>

// These run between vfork and exec, so they use only the stack.
namespace tidemark::agent {
namespace {

constexpr std::string_view kPreload = "LD_PRELOAD=";

[[gnu::noinline]] bool agentWouldHarm(bool searchPath, const char* program) {
    using protocol::ProgramFile;
    // It would keep quiet under the filter anyway, and even looking might be fatal.
    if (inSandbox())
        return true;
    const int saved = errno;
    char room[ProgramFile::kLongestPath];
    const char* file = searchPath ? ProgramFile::findOnPath(program, std::getenv("PATH"), room) : program;
    // After a chroot or a change of user, the loader would complain on the program's standard error.
    const bool harms = protocol::preloadHarms(ProgramFile::kindOf(file)) || access(ownModule()->l_name, R_OK) != 0;
    errno = saved;
    return harms;
}

/// Calls `start` with the environment, less the agent if the program cannot take it or cannot see it.
template <typename Start>
int withSafeEnvironment(bool searchPath, const char* program, char* const* environment, Start start) {
    const char* ownPath = ownModule()->l_name;
    std::size_t count = 0;
    const char* preload = nullptr;
    for (; environment && environment[count]; ++count)
        if (std::string_view(environment[count]).starts_with(kPreload) && std::strstr(environment[count], ownPath))
            preload = environment[count];
    if (!preload || !agentWouldHarm(searchPath, program))
        return start(environment);

    const char* cut = std::strstr(preload, ownPath);
    const char* rest = cut + std::strlen(ownPath);
    rest += *rest == ':' || *rest == ' ';
    auto* without = static_cast<char*>(alloca(std::strlen(preload) + 1));
    std::memcpy(without, preload, cut - preload);
    std::memcpy(without + (cut - preload), rest, std::strlen(rest) + 1);
    auto** copy = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
    char** next = copy;
    for (char* entry : std::span(environment, count))
        if (entry != preload || without[kPreload.size()] != '\0')
            *next++ = entry == preload ? without : entry;
    *next = nullptr;
    return start(copy);
}

int executeList(bool searchPath, bool hasEnvironment, const char* program, const char* first, va_list rest) {
    va_list counting;
    va_copy(counting, rest);
    std::size_t count = 1;
    for (const char* argument = first; argument; argument = va_arg(counting, const char*))
        ++count;
    va_end(counting);
    auto** arguments = static_cast<char**>(alloca(count * sizeof(char*)));
    arguments[0] = const_cast<char*>(first);
    for (std::size_t i = 1; i < count; ++i)
        arguments[i] = va_arg(rest, char*);
    return execute(searchPath, program, arguments, hasEnvironment ? va_arg(rest, char* const*) : environ);
}

} // namespace

int execute(bool searchPath, const char* program, char* const* arguments, char* const* environment) {
    return withSafeEnvironment(searchPath, program, environment, [&](char* const* safe) {
        noteExec(true);
        const int result = real<int(const char*, char* const*, char* const*)>(searchPath ? k_execvpe : k_execve)(
            program, arguments, safe);
        noteExec(false);
        return result;
    });
}

int spawn(bool searchPath, pid_t* pid, const char* program, const posix_spawn_file_actions_t* actions,
          const posix_spawnattr_t* attributes, char* const* arguments, char* const* environment) {
    return withSafeEnvironment(searchPath, program, environment, [&](char* const* safe) {
        return real<decltype(posix_spawn)>(searchPath ? k_posix_spawnp : k_posix_spawn)(pid, program, actions,
                                                                                        attributes, arguments, safe);
    });
}

} // namespace tidemark::agent

// libc's other forms call execve directly, where no hook can see it.
#pragma GCC visibility push(default)
// NOLINTBEGIN(bugprone-macro-parentheses): `path` names a parameter, as libc's header does.
#define TIDEMARK_EXEC_LIST(name, path, searchPath, hasEnvironment)                                                     \
    extern "C" int name(const char* path, const char* arg, ...) noexcept {                                             \
        va_list rest;                                                                                                  \
        va_start(rest, arg);                                                                                           \
        const int result = tidemark::agent::executeList(searchPath, hasEnvironment, path, arg, rest);                  \
        va_end(rest);                                                                                                  \
        return result;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)
TIDEMARK_EXEC_LIST(execl, path, false, false)
TIDEMARK_EXEC_LIST(execlp, file, true, false)
TIDEMARK_EXEC_LIST(execle, path, false, true)

extern "C" int execv(const char* path, char* const argv[]) noexcept {
    return tidemark::agent::execute(false, path, argv, environ);
}

extern "C" int execvp(const char* file, char* const argv[]) noexcept {
    return tidemark::agent::execute(true, file, argv, environ);
}
#pragma GCC visibility pop
