// Decides whether a Node.js that is about to start can be given our script.
//
// Node.js refuses to start if it cannot load a script that NODE_OPTIONS names, and that depends on its own arguments
// and its own user. So the variable is never handed down. The recorder sets it for a command that is Node.js itself,
// the agent sets it inside any other Node.js, and the script takes it out again. The agent's copy may use only libc.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <string_view>
#include <unistd.h>

namespace tidemark::protocol::node {

inline constexpr const char* kScriptVariable = "TIDEMARK_NODE_SCRIPT";
inline constexpr const char* kFolderVariable = "TIDEMARK_NODE"; ///< The script samples until this folder has gone.
inline constexpr const char* kOptionsVariable = "NODE_OPTIONS";
inline constexpr std::size_t kLongestOptions = 8192;

/// With these, Node.js may read only what it is allowed to, or takes its options from a file.
inline bool restricts(const char* options) {
    bool found = false;
    for (const char* flag : {"-permission", "_permission", "-policy", "_policy", "config-file", "build-snapshot"})
        found |= std::strstr(options, flag) != nullptr;
    return found;
}

/// Options in the environment would override those in such a file.
inline bool setsOptions(const char* environmentFile) {
    char text[64 * 1024];
    const int file = open(environmentFile, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    const ssize_t length = pread(file, text, sizeof text, 0); // This takes nothing out of a pipe.
    close(file);
    return length < 0 || length == sizeof text || memmem(text, length, kOptionsVariable, std::strlen(kOptionsVariable));
}

inline bool takesScript(const char* const* arguments, const char* options) {
    const char* slash = std::strrchr(arguments[0], '/');
    const std::string_view name = slash ? slash + 1 : arguments[0];
    if ((name != "node" && name != "nodejs") || restricts(options))
        return false;
    for (const char* const* argument = arguments + 1; *argument; ++argument) {
        const char* equals = std::strchr(*argument, '=');
        const char* value = equals ? equals + 1 : argument[1];
        if (std::string_view(*argument).starts_with("--") && restricts(*argument))
            return false;
        if (std::string_view(*argument).starts_with("--env-file") && value && setsOptions(value))
            return false;
    }
    return true;
}

/// Writes the NODE_OPTIONS that load `script`. False if the program is not Node.js, has it already, or must go without.
inline bool optionsWithScript(const char* const* arguments, const char* script, const char* folder,
                              char (&options)[kLongestOptions]) {
    const char* others = std::getenv(kOptionsVariable);
    const char* own = others ? others : "";
    if (!script || !folder || !arguments[0] || !takesScript(arguments, own) || std::strstr(own, script) ||
        std::strpbrk(script, "\"\\") || access(script, R_OK) != 0 || access(folder, W_OK) != 0)
        return false;
    // Before version 12, Node.js takes quotes for a part of the name.
    const char* quote = std::strchr(script, ' ') ? "\"" : "";
    return std::snprintf(options, sizeof options, "--require %s%s%s%s%s", quote, script, quote, others ? " " : "",
                         own) < int(sizeof options);
}

} // namespace tidemark::protocol::node
