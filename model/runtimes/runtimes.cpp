#include "model/runtimes/runtimes.h"

#include "model/runtimes/go/go.h"
#include "model/runtimes/julia/julia.h"
#include "model/runtimes/jvm/jvm.h"
#include "model/runtimes/native/native.h"
#include "model/runtimes/node/node.h"
#include "model/runtimes/python/census.h"
#include "model/runtimes/python/frames.h"

namespace tidemark {

std::span<const RuntimeKind> runtimeKinds() {
    static constexpr RuntimeKind kKinds[] = {
        {.name = "Python",
         .open = python::open,
         .library = "libpython",
         .namesVariables = true,
         .classFrame = python::classFrame,
         .prepareForAgent = python::prepareForAgent},
        {.name = "Java",
         .open = jvm::open,
         .library = "libjvm.so",
         .speaksUnasked = true,
         .classFrame = jvm::classFrame},
        {.name = "Node.js",
         .open = node::open,
         .library = "libnode.so",
         .speaksUnasked = true,
         .classFrame = node::classFrame,
         .prepareLaunch = node::prepareLaunch},
        {.name = "Go",
         .open = go::open,
         .speaksUnasked = true,
         .classFrame = go::classFrame,
         .keepsOwnStacks = go::builtIt},
        {.name = "Julia",
         .open = julia::open,
         .speaksUnasked = true,
         .classFrame = julia::classFrame,
         .prepareForAgent = julia::prepareForAgent,
         .adoptFrame = julia::adoptFrame},
        {.name = "native", .open = native::open, .library = "libc.so"},
    };
    return kKinds;
}

bool keepsOwnStacks(const std::string& programFile) {
    const Descriptor file = Descriptor::openToRead(programFile);
    return std::ranges::any_of(
        runtimeKinds(), [&](const RuntimeKind& kind) { return kind.keepsOwnStacks && kind.keepsOwnStacks(file); });
}

} // namespace tidemark
