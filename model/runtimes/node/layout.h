// Where V8 keeps the fields of its objects. Node.js exports most of that for debuggers, as constants named v8dbg_*.
#pragma once

#include "model/runtimes/elf_file.h"

#include <map>

namespace tidemark::node {

/// What a census does with an object, by its instance type.
enum class Role : std::uint8_t {
    Other,
    Free,
    /// Machine code and type feedback. V8 makes and drops them as a program warms up, so they are not counted.
    Compiled,
    Code, ///< Not counted either, but it may stand in for its function's bytecode.
    FlatString,
    JoinedString,
    SlicedString,
    ThinString,
    ExternalString,
    Symbol,
    Number,
    Slots, ///< A length, and as many values. Hash tables are such.
    ByteArray,
    Doubles,
    Properties,
    Descriptors,
    WeakList,
    Map,
    Bytecode,
    ScopeInfo,
    Definition, ///< What all closures of a function share.
    Uncompiled,
    Script,
    Module,
    Cell,
    PropertyCell,
    Reaction,
    WeakCell,
    Context,
    FunctionContext,
    ModuleContext,
    NativeContext,
    // The program's own objects come last.
    Object,
    Proxy,
    Array,
    Function,
    Collection, ///< A Map or a Set.
    WeakCollection,
    WeakRef,
    Promise,
    ArrayBuffer,
    Global,
    Call, ///< Of an async function or generator that has not returned.
};

inline bool isString(Role role) {
    return role >= Role::FlatString && role <= Role::ExternalString;
}
inline bool isContext(Role role) {
    return role >= Role::Context && role <= Role::NativeContext;
}
inline bool isObject(Role role) {
    return role >= Role::Object;
}

/// Without their prefix.
using Constants = std::map<std::string, std::int32_t, std::less<>>;

Constants constantsIn(const ElfFile& file);

/// Places are counted in words from the start of an object. Those that have not moved since Node.js 18 are with their
/// readers.
struct Layout {
    /// Throws Unsupported if a constant is missing, or disagrees with what is taken for granted.
    explicit Layout(const Constants& constants);

    Role roleOf(unsigned type) const { return type < roles.size() ? roles[type] : Role::Object; }

    std::vector<Role> roles;
    std::size_t functionDefinition = 0;
    std::size_t functionContext = 0;
    std::size_t definitionName = 0;
    std::size_t definitionScript = 0;
    std::size_t bufferLength = 0;
    std::size_t bufferContents = 0;
    std::size_t firstDescriptor = 0;
    std::size_t firstDictionaryEntry = 0;
    std::size_t firstScopeName = 0;
    std::size_t heldByAWeakCell = 0; ///< What a FinalizationRegistry keeps for its callback.
    unsigned dictionaryElements = 0; ///< The kind of elements that are a hash table.
};

} // namespace tidemark::node
