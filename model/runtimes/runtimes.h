// The table of runtimes. Nothing else outside their folders knows them by name.
#pragma once

#include "model/runtimes/runtime.h"

#include <span>

namespace tidemark {

struct RuntimeKind {
    const char* name;
    /// Null if the process does not run it.
    std::unique_ptr<Runtime> (*open)(const Target&);
    /// How the name of the library begins that it cannot be read without, if the program does not have all of it.
    const char* library = nullptr;
    bool speaksUnasked = false;  ///< It has figures even if nobody looks inside objects.
    bool namesVariables = false; ///< It implements Runtime::variables().
    /// Says whose code a frame is, if it is of this runtime or its language.
    void (*classFrame)(SourceFrame&) = nullptr;
    /// Adds to the environment of a program that is launched with leave to look fully.
    void (*prepareLaunch)(std::map<std::string, std::string>& environment, const std::vector<std::string>& command,
                          const std::string& mailbox) = nullptr;
    /// Adds to the environment of a program that is launched with the agent.
    void (*prepareForAgent)(std::map<std::string, std::string>& environment) = nullptr;
    /// Renames a frame that the agent found, if it is of this runtime's language.
    void (*adoptFrame)(SourceFrame&) = nullptr;
    /// Whether this program file keeps stacks of its own, and so does not miss the agent.
    bool (*keepsOwnStacks)(const Descriptor& file) = nullptr;
};

/// In the order in which they are tried. The last takes any process.
std::span<const RuntimeKind> runtimeKinds();

bool keepsOwnStacks(const std::string& programFile);

} // namespace tidemark
