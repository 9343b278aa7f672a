// Where the runtime's own records keep their fields. The program's descriptors of those types say so, in any release.
#pragma once

#include "model/runtimes/go/types.h"

namespace tidemark::go {

struct RuntimeLayout {
    struct Field {
        Address offset = 0;
        unsigned size = 0; ///< 0 if this release has no such field.

        /// Of the record at this address.
        std::uint64_t in(TargetMemory& memory, Address record) const {
            return size >= 8 ? memory.word(record + offset) : memory.part(record + offset, size);
        }
        /// Of a copy of the record.
        std::uint64_t in(std::span<const std::uint64_t> record) const {
            const std::uint64_t word = size > 0 && offset / 8 < record.size() ? record[offset / 8] : 0;
            return size >= 8 ? word : word >> 8 * (offset % 8) & ((std::uint64_t(1) << 8 * size) - 1);
        }
    };

    struct {
        Field start, pages, objectSize, objects, sizeClass, state, specials;
        Field largeType; ///< From Go 1.22, in which larger objects say what type they have.
    } span;
    struct {
        Field next, offset;
        Address size = 0; ///< What is particular to its kind follows.
    } special;
    struct {
        Field stackStart, stackEnd, stackPointer, code, closure, callStackPointer, callCode, status, creator, thread,
            waiting;
    } goroutine;
    const Type* goroutineType = nullptr;
    const Type* waitType = nullptr; ///< Of the record of a goroutine's wait for one channel.
    Field nextWait, valueOfWait, channelOfWait;
    Field elementOfChannel; ///< Its descriptor.
    struct {
        const Type* type = nullptr; ///< It has the timers.
        Field id, cache;
        Field timers; ///< The length of their slice.
    } processor;

    /// None if the runtime lacks a type or a field that the reader needs.
    static std::optional<RuntimeLayout> of(TargetMemory& memory, TypeTable& types);
};

} // namespace tidemark::go
