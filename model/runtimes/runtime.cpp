#include "model/runtimes/runtime.h"

#include "model/core/text.h"

#include <algorithm>
#include <cmath>

namespace tidemark {

const Mapping* Target::module(std::string_view name) const {
    const auto found = std::ranges::find_if(mappings, [&](const Mapping& mapping) {
        return mapping.offset == 0 && baseName(mapping.path).starts_with(name);
    });
    return found == mappings.end() ? nullptr : &*found;
}

const Interpreter* Target::interpreter() const {
    for (const Mapping& mapping : mappings)
        if (const Interpreter* found = mapping.offset == 0 ? interpreterInLibrary(mapping.path) : nullptr)
            return found;
    return interpreterRunAs(program);
}

const Mapping* Target::executable() const {
    const auto found = std::ranges::find(mappings, program, &Mapping::path);
    return found == mappings.end() || program.empty() ? nullptr : &*found;
}

Amount sampledAmount(double bytes, double blocks, double samples) {
    const auto bounded = [](double value) { return value > 0 ? std::llround(std::min(value, 0x1p50)) : 0; };
    return {bounded(bytes), bounded(blocks * Amount::kOneBlock),
            bounded(bytes * bytes / samples * (1 - samples / std::max(blocks, samples)) / 1024)};
}

SampledBlock sampleOfLiveStack(std::size_t index, Amount amount) {
    return {.amount = amount, .stack = idOfLiveStack(index), .line = FrameId(index + 1)};
}

std::string stacksOfThreads(std::string_view threadName) {
    return "stacks of " + std::string(threadName.substr(0, threadName.find_last_not_of("0123456789-_#:/ ") + 1)) +
           " threads";
}

} // namespace tidemark
