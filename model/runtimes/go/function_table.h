// The table of functions, lines and stack frames that every Go program carries, stripped or not.
#pragma once

#include "model/runtimes/runtime.h"

#include <span>

namespace tidemark::go {

/// A function's frame while it waits for one call to return. Places count in words from its stack pointer.
struct FrameShape {
    /// A variable whose address is taken. It is live if a live word points to it.
    struct Object {
        std::uint32_t place = 0;
        std::uint32_t words = 0;
        std::uint32_t pointerWords = 0; ///< It has no pointer after these.
    };

    Address entry = 0;       ///< Of the function.
    std::uint32_t words = 0; ///< The return address follows them, and then the arguments.
    bool hasMap = false;     ///< Code in assembly may have none.
    std::vector<std::uint32_t> livePointers;
    std::vector<Object> objects;
    std::string function;    ///< The one that was compiled, into which others may have been inlined.
    bool isStandard = false; ///< That is the standard library's.
};

class FunctionTable {
public:
    /// Finds the runtime's description of the program in its writable segments, by its shape.
    static std::optional<FunctionTable> find(TargetMemory& memory, std::span<const Mapping> segments);

    /// Where each of these functions begins and ends. Those that the program lacks are left out.
    std::map<std::string, Mapping> rangesOf(TargetMemory& memory, std::span<const std::string_view> names) const;
    /// The call that returns to this address.
    const SourceFrame& frameAt(TargetMemory& memory, Address returnAddress);
    /// The same, but where the standard library's code was inlined there, the call of that.
    const SourceFrame& ownFrameAt(TargetMemory& memory, Address returnAddress);
    /// Null if no function can be waiting there.
    const FrameShape* shapeAt(TargetMemory& memory, Address returnAddress);
    /// That of the function whose code has this address. Empty if there is none.
    std::string functionAt(TargetMemory& memory, Address address) const;
    bool isEntry(TargetMemory& memory, Address address) const;

    const Mapping& code() const { return m_code; }
    /// The global variables that can hold pointers: those with an initial value, and those without.
    const std::array<Mapping, 2>& scannedData() const { return m_scannedData; }
    const Mapping& typeDescriptors() const { return m_typeDescriptors; }

private:
    void readModule(TargetMemory& memory, Address module);
    std::uint64_t indexAt(TargetMemory& memory, Address address) const;
    Address entryOf(TargetMemory& memory, std::uint64_t index) const;
    Address recordOf(TargetMemory& memory, std::uint64_t index) const;
    /// What one of a function's tables says for the instruction at this distance from its entry, or -1.
    std::int64_t valueAt(TargetMemory& memory, std::uint32_t table, Address distance) const;
    /// The same for one of its numbered tables.
    std::int64_t numberedValueAt(TargetMemory& memory, Address record, unsigned number, Address distance) const;
    /// One of its numbered pieces of data, or 0.
    Address dataOf(TargetMemory& memory, Address record, unsigned number) const;
    std::uint32_t nameAt(TargetMemory& memory, Address record, Address distance) const;
    void addPointers(TargetMemory& memory, Address record, Address distance, FrameShape& shape) const;

    bool m_before120 = false;
    Address m_names = 0;
    std::uint64_t m_namesSize = 0;
    Address m_units = 0;
    Address m_files = 0;
    Address m_values = 0;
    Address m_records = 0;
    Address m_index = 0;
    std::uint64_t m_count = 0;
    Address m_text = 0;
    Address m_functionData = 0;
    Mapping m_code;
    std::array<Mapping, 2> m_scannedData;
    Mapping m_typeDescriptors;
    std::string m_standardFolder;
    std::map<Address, SourceFrame> m_frames;
    std::unordered_map<Address, Address> m_ownCalls;
    std::unordered_map<Address, FrameShape> m_shapes;
};

} // namespace tidemark::go
