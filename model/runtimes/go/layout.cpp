#include "model/runtimes/go/layout.h"

#include "model/core/text.h"

namespace tidemark::go {
namespace {

/// "sched.sp"
RuntimeLayout::Field fieldAt(const Type* type, std::string_view path) {
    Address offset = 0;
    for (const std::string_view name : split(path, '.')) {
        const Type::Field* field = type ? type->field(name) : nullptr;
        if (!field)
            return {};
        offset += field->offset;
        type = field->type;
    }
    const bool inOneWord = type->size > 0 && offset % 8 + type->size <= 8;
    return inOneWord ? RuntimeLayout::Field{offset, unsigned(type->size)} : RuntimeLayout::Field{};
}

/// From Go 1.26 some pointers are the first word of a struct.
RuntimeLayout::Field firstWordOf(const Type* type, std::string_view name) {
    const Type::Field* field = type ? type->field(name) : nullptr;
    return field ? RuntimeLayout::Field{field->offset, 8} : RuntimeLayout::Field{};
}

/// From Go 1.23 the slice is within a struct.
RuntimeLayout::Field timersOf(const Type* processor) {
    const Type::Field* timers = processor ? processor->field("timers") : nullptr;
    if (!timers)
        return {};
    const Type::Field* heap = timers->type->field("heap");
    const bool isSlice = (heap ? heap : timers)->type->kind == Type::Kind::Slice;
    return {timers->offset + (heap ? heap->offset : 0) + 8, isSlice ? 8U : 0U};
}

} // namespace

std::optional<RuntimeLayout> RuntimeLayout::of(TargetMemory& memory, TypeTable& types) {
    bool complete = true;
    const auto needed = [&](const Type* type, std::string_view path) {
        const Field field = fieldAt(type, path);
        complete &= field.size > 0;
        return field;
    };
    const Type* span = types.structNamed(memory, "runtime.mspan");
    const Type* special = types.structNamed(memory, "runtime.special");
    const Type* goroutine = types.structNamed(memory, "runtime.g");
    const Type* wait = types.structNamed(memory, "runtime.sudog");
    const Type* processor = types.structNamed(memory, "runtime.p");
    const RuntimeLayout layout{
        .span = {.start = needed(span, "startAddr"),
                 .pages = needed(span, "npages"),
                 .objectSize = needed(span, "elemsize"),
                 .objects = needed(span, "nelems"),
                 .sizeClass = needed(span, "spanclass"),
                 .state = needed(span, "state"),
                 .specials = needed(span, "specials"),
                 .largeType = fieldAt(span, "largeType")},
        .special = {needed(special, "next"), needed(special, "offset"), special ? special->size : 0},
        .goroutine = {.stackStart = needed(goroutine, "stack.lo"),
                      .stackEnd = needed(goroutine, "stack.hi"),
                      .stackPointer = needed(goroutine, "sched.sp"),
                      .code = needed(goroutine, "sched.pc"),
                      .closure = needed(goroutine, "sched.ctxt"),
                      .callStackPointer = needed(goroutine, "syscallsp"),
                      .callCode = needed(goroutine, "syscallpc"),
                      .status = needed(goroutine, "atomicstatus"),
                      .creator = needed(goroutine, "gopc"),
                      .thread = needed(goroutine, "m"),
                      .waiting = needed(goroutine, "waiting")},
        .goroutineType = goroutine,
        .waitType = wait,
        .nextWait = needed(wait, "waitlink"),
        .valueOfWait = firstWordOf(wait, "elem"),
        .channelOfWait = firstWordOf(wait, "c"),
        .elementOfChannel = fieldAt(types.structNamed(memory, "runtime.hchan"), "elemtype"),
        .processor = {processor, needed(processor, "id"), needed(processor, "mcache"), timersOf(processor)}};
    return complete ? std::optional(layout) : std::nullopt;
}

} // namespace tidemark::go
