// Where each version of CPython keeps what we read. The agent includes this too, so it needs no library.
#pragma once

#include <array>
#include <cstdint>

// Tests check every row against each interpreter's own headers. 0 stands where a version has no such thing.
// From 3.13 on, the runtime and interpreter rows are places in the table of offsets that _PyRuntime begins with.
// A "call" is the record that each C call of the evaluation loop keeps on the C stack.
// clang-format off
#define TIDEMARK_PYTHON_LAYOUTS(X) \
    /*                    3.10  3.11  3.12  3.13  3.14  3.15 */ \
    X(hasOffsetTable,        0,    0,    0,    1,    1,    1) \
    X(runtimeFinalizing,    16,   24,   24,   32,   32,   32) \
    X(runtimeInterpreters,  32,   40,   40,   40,   40,   40) \
    X(interpreterNext,       0,    0,    0,   64,   64,   64) \
    X(interpreterThreads,    8,   16,   72,   72,   72,   72) \
    X(threadNext,            8,    8,    8,    8,    8,    8) \
    X(threadInterpreter,    16,   16,   16,   16,   16,   16) \
    X(threadFrame,          24,    0,    0,   72,   72,   72) \
    X(threadCall,           48,   56,   56,    0,    0,    0) \
    X(callFrame,             0,    8,    0,    0,    0,    0) \
    X(callPrevious,          8,   16,    0,    0,    0,    0) \
    X(framePrevious,        24,   48,    8,    8,    8,    8) \
    X(frameCode,            32,   32,    0,    0,    0,    0) \
    X(frameGlobals,         48,    8,   24,   24,   24,   24) \
    X(frameInstruction,     96,   56,   56,   56,   56,   56) \
    X(frameLocals,         352,   72,   72,   72,   80,   80) \
    X(frameDepth,           80,   64,   64,   64,    0,    0) \
    X(frameStack,           64,    0,    0,    0,   64,   64) \
    X(frameEntry,            0,   68,   70,   70,   74,   74) \
    X(entryFrom,             0,    1,    3,    3,    3,    3) \
    X(codeName,            112,  128,  128,  128,  128,  128) \
    X(codeFile,            104,  112,  112,  112,  112,  112) \
    X(codeFlags,            36,   48,   48,   48,   48,   48) \
    X(codeFirstLine,        40,   72,   68,   68,   68,   68) \
    X(codeLines,           120,  136,  136,  136,  136,  136) \
    X(codeLocalNames,       72,   96,   96,   96,   96,   96) \
    X(codeStackSize,         0,   68,   64,   64,   64,   64) \
    X(codeInstructions,      0,  184,  192,  200,  208,  208) \
    X(generatorFrame,        0,   80,   72,   72,   72,   72) \
    X(generatorState,        0,   75,   67,   67,   67,   67) \
    X(generatorCleared,      0,    4,    4,    4,    4,    5) \
    X(typeName,             24,   24,   24,   24,   24,   24) \
    X(typeBasicSize,        32,   32,   32,   32,   32,   32) \
    X(typeItemSize,         40,   40,   40,   40,   40,   40) \
    X(typeFlags,           168,  168,  168,  168,  168,  168) \
    X(typeWeakList,        208,  208,  208,  208,  208,  208) \
    X(typeMembers,         240,  240,  240,  240,  240,  240) \
    X(typeBase,            256,  256,  256,  256,  256,  256) \
    X(typeDict,            264,  264,  264,  264,  264,  264) \
    X(typeDictOffset,      288,  288,  288,  288,  288,  288) \
    X(typeQualifiedName,   864,  864,  872,  872,  872,  880) \
    X(typeSharedKeys,      872,  872,  880,  880,  880,  888) \
    X(managedDictFlag,       0,   16,   16,   16,   16,   16) \
    X(preheaderFlags,        0,   16,   24,   24,   24,   24) \
    X(inlineValuesFlag,      0,    0,    0,    4,    4,    4) \
    X(valuesItems,           0,    0,    0,    8,    8,    8) \
    X(stringState,          32,   32,   32,   32,   32,   32) \
    X(asciiData,            48,   48,   40,   40,   40,   40) \
    X(compactData,          72,   72,   56,   56,   56,   56) \
    X(digitCountShift,       0,    0,    3,    3,    3,    3) \
    X(tupleItems,           24,   24,   24,   24,   32,   32) \
    X(listItems,            24,   24,   24,   24,   24,   24) \
    X(listAllocated,        32,   32,   32,   32,   32,   32) \
    X(setMask,              32,   32,   32,   32,   32,   32) \
    X(setTable,             40,   40,   40,   40,   40,   40) \
    X(bytearrayAllocated,   24,   24,   24,   24,   24,   24) \
    X(dictUsed,             16,   16,   16,   16,   16,   16) \
    X(dictKeys,             32,   32,   32,   32,   32,   32) \
    X(dictValues,           40,   40,   40,   40,   40,   40) \
    X(keysLogSize,           0,    8,    8,    8,    8,    8) \
    X(keysEntries,           0,   24,   24,   24,   24,   24) \
    X(keysIndices,           0,   32,   32,   32,   32,   32)
// clang-format on

namespace tidemark::python {

using Address = std::uint64_t;

constexpr unsigned kOldestMinor = 10;
constexpr unsigned kNewestMinor = 15;

// Every object begins with its reference count and its type, and one of variable size goes on with its length.
constexpr Address kObjectType = 8;
constexpr Address kObjectLength = 16;
/// From 3.14 on, a frame keeps flags in the low bits of its references.
constexpr Address kReferenceTags = 3;
/// pymalloc serves requests up to this size, and passes larger ones to malloc.
constexpr std::uint64_t kLargestSmallObject = 512;

struct Layout {
    unsigned minor = 0;
#define TIDEMARK_MEMBER(name, ...) std::uint32_t name = 0;
    TIDEMARK_PYTHON_LAYOUTS(TIDEMARK_MEMBER)
#undef TIDEMARK_MEMBER
};

constexpr Layout layoutOf(unsigned minor) {
#define TIDEMARK_VALUE(name, ...) , std::array<std::uint32_t, 6>{__VA_ARGS__}[minor - kOldestMinor]
    return {minor TIDEMARK_PYTHON_LAYOUTS(TIDEMARK_VALUE)};
#undef TIDEMARK_VALUE
}

enum class Build : std::uint32_t { None, Supported, OtherVersion, FreeThreaded, Debug, PyPy };

struct Identity {
    Build build = Build::None;
    std::uint32_t version = 0; ///< As PY_VERSION_HEX; 0 if it is older than 3.10.

    constexpr unsigned minor() const { return version >> 16 & 0xFF; }
};

/// Tells an interpreter by what it exports. `version` is the value of Py_Version, which 3.10 does not have.
template <typename Exports>
constexpr Identity identify(Exports exports, std::uint32_t version) {
    constexpr std::uint32_t kFinalRelease = 0xF0;
    if (exports("pypy_main_startup"))
        return {Build::PyPy};
    if (!exports("PyGILState_GetThisThreadState"))
        return {};
    Identity found{Build::Supported, version == 0 && exports("Py_NewRef") ? 0x030A00F0 : version};
    if (exports("_Py_DecRefShared"))
        found.build = Build::FreeThreaded;
    else if (exports("_Py_NegativeRefcount") || exports("PyModule_Create2TraceRefs"))
        found.build = Build::Debug;
    else if (found.version >> 24 != 3 || found.minor() < kOldestMinor || found.minor() > kNewestMinor ||
             (found.version & 0xF0) != kFinalRelease)
        found.build = Build::OtherVersion;
    return found;
}

/// The characters of a str, wherever it is. `word` reads eight aligned bytes.
struct Characters {
    Address data = 0;
    std::uint64_t length = 0;
    unsigned width = 0; ///< 0 if it is no sound string.
    bool compact = false;
    bool ascii = false;

    template <typename Read>
    static Characters of(const Layout& layout, Address string, Read word) {
        const std::uint64_t state = word(string + layout.stringState);
        const unsigned width = state >> 2 & 7;
        const bool compact = state >> 5 & 1;
        const bool ascii = state >> 6 & 1;
        return {!compact ? word(string + layout.compactData) : string + (ascii ? layout.asciiData : layout.compactData),
                word(string + kObjectLength), width == 1 || width == 2 || width == 4 ? width : 0, compact, ascii};
    }

    /// Writes as much of the end as surely fits, since the end of a path says the most. Returns the bytes written.
    template <typename Read>
    std::size_t toUtf8(char* text, std::size_t room, Read word) const {
        const std::uint64_t fitting = room / (ascii ? 1 : width == 4 ? 4 : width + 1);
        std::size_t size = 0;
        for (std::uint64_t i = length > fitting ? length - fitting : 0; i < length && width != 0; ++i) {
            const Address place = data + i * width;
            const auto code = std::uint32_t(word(place & ~Address(7)) >> 8 * (place & 7) & ((1ULL << 8 * width) - 1));
            const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
            if (size + more >= room)
                break;
            text[size++] = char(more == 0 ? code : 0xFF80 >> more | code >> 6 * more);
            for (unsigned rest = more; rest-- > 0;)
                text[size++] = char(0x80 | (code >> 6 * rest & 0x3F));
        }
        return size;
    }
};

/// The innermost frame of a thread, or 0.
template <typename Read>
Address currentFrame(const Layout& layout, Address thread, Read word) {
    return layout.threadFrame ? word(thread + layout.threadFrame)
                              : word(word(thread + layout.threadCall) + layout.callFrame);
}

/// Whether C code entered the evaluation loop at this frame. From 3.12 on, such a frame runs no code of its own.
template <typename Read>
bool isEntryFrame(const Layout& layout, Address frame, Read word) {
    return (word(frame + (layout.frameEntry & ~7U)) >> 8 * (layout.frameEntry & 7) & 0xFF) >= layout.entryFrom;
}

} // namespace tidemark::python
