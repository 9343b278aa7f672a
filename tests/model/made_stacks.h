// Builds a table of stacks from lists of frames.
#pragma once

#include "model/analysis/holders/heap_profile.h"
#include "model/runtimes/frames.h"

namespace tidemark::test {

struct MadeStacks {
    static SourceFrame python(const std::string& function, const std::string& file, int line,
                              const std::string& package) {
        return {function, file, line, package, false, true};
    }
    static SourceFrame binary(const std::string& function, const std::string& module) {
        return {.function = function, .module = module};
    }

    /// Outermost first.
    StackId add(const std::vector<SourceFrame>& frames) const {
        StackId caller = StackId::None;
        for (const SourceFrame& each : frames) {
            const SourceFrame frame = classed(each);
            if (std::ranges::count(table->frames, frame) == 0)
                table->frames.push_back(frame);
            table->nodes.push_back(
                {caller, FrameId(std::ranges::find(table->frames, frame) - table->frames.begin() + 1)});
            caller = StackId(table->nodes.size());
        }
        return caller;
    }
    StackId line(const std::string& function, int number) const {
        return add({python(function, "/srv/app.py", number, "app")});
    }

    /// Whatever the question, these stacks have gained this many MiB.
    StackSource gaining(const std::vector<std::pair<StackId, Bytes>>& gains) const {
        HeapProfile profile{table, {"main"}};
        for (const auto& [stack, mebibytes] : gains)
            profile.entries.push_back({stack, 0, {mebibytes * kMiB}, {mebibytes * kMiB}});
        return {[profile](const HeapQuestion&) { return profile; }};
    }

    std::shared_ptr<StackTable> table = std::make_shared<StackTable>();
};

} // namespace tidemark::test
