// The tables in which HotSpot describes its own structures for debuggers, and its flags.
#pragma once

#include "model/runtimes/runtime.h"

#include <unordered_map>

namespace tidemark::jvm {

class VmStructs {
public:
    using Symbols = std::map<std::string, Address>;

    /// Those that lead to the tables. None if `library` is not HotSpot's.
    static Symbols symbolsOf(const ProcessImage& image, const Mapping& library);

    /// It is empty if the library has not been initialised yet.
    VmStructs(TargetMemory& memory, const Symbols& symbols);

    bool has(const std::string& name) const { return m_entries.contains(name); }
    /// The offset of a field such as "Klass::_name", the address of a static one, the value of a constant, or the size
    /// of a type. `formerly` is its name in other versions. Throws Unsupported if there is none.
    std::uint64_t operator()(const std::string& name, const std::string& formerly = {}) const;
    /// Whether a field has the address of a reference, and not the reference itself.
    bool isHandle(const std::string& field) const;

    /// False or 0 for a flag that this version lacks.
    bool isOn(TargetMemory& memory, const std::string& flag) const;
    std::uint64_t flag(TargetMemory& memory, const std::string& name, unsigned size) const;

    /// 17 for Java 17. It is 0 until the JVM has started its own threads, by when its layouts are final.
    int versionOnceStarted(TargetMemory& memory) const;

private:
    struct Entry {
        std::uint64_t value = 0;
        bool isHandle = false;
    };

    void readFlags(TargetMemory& memory);

    std::unordered_map<std::string, Entry> m_entries;
    std::unordered_map<std::string, Address> m_flags;
};

/// How objects name each other and their classes.
struct Encoding {
    bool narrowReferences = false;
    bool narrowClasses = false;
    bool compactHeaders = false;
    Address referenceBase = 0;
    unsigned referenceShift = 0;
    Address classBase = 0;
    unsigned classShift = 0;
    unsigned classInMark = 0; ///< The lowest bit of the class in a compact header.
    Address alignment = 8;

    static Encoding of(const VmStructs& vm, TargetMemory& memory);

    unsigned referenceSize() const { return narrowReferences ? 4 : 8; }
    unsigned headerSize() const { return compactHeaders ? 8 : narrowClasses ? 12 : 16; }
    Address widened(std::uint32_t reference) const {
        return reference == 0 ? 0 : referenceBase + (Address(reference) << referenceShift);
    }
    /// From the first two words of an object.
    Address classOf(std::uint64_t mark, std::uint64_t second) const {
        if (!narrowClasses)
            return second;
        return classBase + ((compactHeaders ? mark >> classInMark : std::uint32_t(second)) << classShift);
    }
    Bytes aligned(Bytes size) const { return Bytes((Address(size) + alignment - 1) & ~(alignment - 1)); }
};

} // namespace tidemark::jvm
