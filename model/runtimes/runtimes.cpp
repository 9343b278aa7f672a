#include "model/runtimes/runtimes.h"

#include "model/core/objects.h"
#include "model/runtimes/go/go.h"
#include "model/runtimes/julia/julia.h"
#include "model/runtimes/jvm/jvm.h"
#include "model/runtimes/native/native.h"
#include "model/runtimes/node/node.h"
#include "model/runtimes/python/census.h"

namespace tidemark {

std::span<const RuntimeKind> runtimeKinds() {
    static constexpr RuntimeKind kKinds[] = {
        {"Python", python::open, false, objects::kPythonPrefix},
        {"Java", jvm::open, true, {}, "libjvm.so"},
        {"Node.js", node::open, true, {}, "node libnode", node::prepareLaunch},
        {.name = "Go", .open = go::open, .speaksUnasked = true, .ownModule = "x_cgo_", .keepsOwnStacks = go::builtIt},
        {.name = "Julia",
         .open = julia::open,
         .speaksUnasked = true,
         .ownModule = "libjulia",
         .stacksVariable = julia::kStacksVariable,
         .adoptFrame = julia::adoptFrame},
        {"native", native::open},
    };
    return kKinds;
}

bool keepsOwnStacks(const std::string& programFile) {
    const Descriptor file = Descriptor::openToRead(programFile);
    return std::ranges::any_of(
        runtimeKinds(), [&](const RuntimeKind& kind) { return kind.keepsOwnStacks && kind.keepsOwnStacks(file); });
}

} // namespace tidemark
