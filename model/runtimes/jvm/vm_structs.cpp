#include "model/runtimes/jvm/vm_structs.h"

#include "model/runtimes/elf_file.h"

#include <bit>

namespace tidemark::jvm {
namespace {

constexpr std::size_t kMostTableEntries = 10'000;
constexpr std::size_t kLongestEntryName = 200;

/// The library also exports the stride of each table, and the offset of each column.
class ExportedTable {
public:
    ExportedTable(TargetMemory& memory, const VmStructs::Symbols& symbols, const std::string& kind)
        : m_memory(memory), m_symbols(symbols), m_prefix("gHotSpotVM" + kind) {}

    /// The last has no name.
    std::vector<Address> rows(const std::string& nameColumn) {
        std::vector<Address> found;
        const Address stride = exported("EntryArrayStride");
        const Address name = column(nameColumn);
        for (Address row = exported("s"); stride != 0 && m_memory(row + name) != 0 && found.size() < kMostTableEntries;
             row += stride)
            found.push_back(row);
        return found;
    }
    Address column(const std::string& name) { return exported("Entry" + name + "Offset"); }
    std::string text(Address cell) { return m_memory.text(m_memory(cell), kLongestEntryName); }

private:
    std::uint64_t exported(const std::string& ending) {
        const auto found = m_symbols.find(m_prefix + ending);
        return found == m_symbols.end() ? 0 : m_memory(found->second);
    }

    TargetMemory& m_memory;
    const VmStructs::Symbols& m_symbols;
    std::string m_prefix;
};

} // namespace

VmStructs::Symbols VmStructs::symbolsOf(const ProcessImage& image, const Mapping& library) {
    Symbols found;
    const ElfFile file(image, library);
    for (const ElfFile::Symbol& symbol : file.symbols(false))
        if (symbol.name.starts_with("gHotSpotVM"))
            found.emplace(symbol.name, symbol.address);
    return found;
}

VmStructs::VmStructs(TargetMemory& memory, const Symbols& symbols) {
    ExportedTable fields(memory, symbols, "Struct");
    const std::array columns{fields.column("TypeName"), fields.column("FieldName"), fields.column("TypeString"),
                             fields.column("IsStatic"), fields.column("Address"),   fields.column("Offset")};
    for (const Address row : fields.rows("TypeName")) {
        const auto [holder, name, type, isStatic, address, offset] = columns;
        m_entries[fields.text(row + holder) + "::" + fields.text(row + name)] = {
            memory(row + (memory.part(row + isStatic, 4) != 0 ? address : offset)),
            fields.text(row + type) == "OopHandle"};
    }
    const auto readNumbers = [&](const char* kind, const char* nameColumn, const char* valueColumn, bool wide) {
        ExportedTable table(memory, symbols, kind);
        const Address name = table.column(nameColumn);
        const Address value = table.column(valueColumn);
        for (const Address row : table.rows(nameColumn))
            m_entries[table.text(row + name)] = {wide ? memory(row + value) : memory.part(row + value, 4)};
    };
    readNumbers("Type", "TypeName", "Size", true);
    readNumbers("IntConstant", "Name", "Value", false);
    readNumbers("LongConstant", "Name", "Value", true);
    if (has("JVMFlag::flags"))
        readFlags(memory);
}

void VmStructs::readFlags(TargetMemory& memory) {
    const VmStructs& vm = *this;
    const Address name = vm("JVMFlag::_name");
    const Address value = vm("JVMFlag::_addr");
    const Address stride = vm("JVMFlag");
    Address entry = memory(vm("JVMFlag::flags"));
    for (std::size_t left = std::min(memory(vm("JVMFlag::numFlags")), kMostTableEntries); left > 0; --left) {
        m_flags[memory.text(memory(entry + name), kLongestEntryName)] = memory(entry + value);
        entry += stride;
    }
}

std::uint64_t VmStructs::operator()(const std::string& name, const std::string& formerly) const {
    auto found = m_entries.find(name);
    if (found == m_entries.end() && !formerly.empty())
        found = m_entries.find(formerly);
    if (found == m_entries.end())
        throw Unsupported("its JVM does not describe " + name + ", without which its heap cannot be read.");
    return found->second.value;
}

bool VmStructs::isHandle(const std::string& field) const {
    return has(field) && m_entries.at(field).isHandle;
}

bool VmStructs::isOn(TargetMemory& memory, const std::string& flag) const {
    return this->flag(memory, flag, 1) != 0;
}

std::uint64_t VmStructs::flag(TargetMemory& memory, const std::string& name, unsigned size) const {
    const auto found = m_flags.find(name);
    if (found == m_flags.end())
        return 0;
    return size == 8 ? memory(found->second) : memory.part(found->second, size);
}

int VmStructs::versionOnceStarted(TargetMemory& memory) const {
    constexpr std::uint64_t kThreadsOfAStartedJvm = 4;
    const VmStructs& vm = *this;
    if (!has("Threads::_number_of_threads") ||
        memory.part(vm("Threads::_number_of_threads"), 4) < kThreadsOfAStartedJvm)
        return 0;
    // Up to Java 8, HotSpot had numbers of its own.
    return has("JVMFlag::flags") ? int(memory.part(vm("Abstract_VM_Version::_vm_major_version"), 4)) : 8;
}

Encoding Encoding::of(const VmStructs& vm, TargetMemory& memory) {
    const auto place = [&](const std::string& holder, const std::string& record, const std::string& field) {
        const std::string inRecord = "::" + record + "." + field;
        return vm.has("Universe" + inRecord) ? vm("Universe" + inRecord) : vm(holder + "::" + field, holder + inRecord);
    };
    Encoding encoding{.narrowReferences = vm.isOn(memory, "UseCompressedOops"),
                      .narrowClasses = vm.isOn(memory, "UseCompressedClassPointers"),
                      .compactHeaders = vm.isOn(memory, "UseCompactObjectHeaders"),
                      .referenceBase = memory(place("CompressedOops", "_narrow_oop", "_base")),
                      .referenceShift = unsigned(memory.part(place("CompressedOops", "_narrow_oop", "_shift"), 4)) % 32,
                      .classBase = memory(place("CompressedKlassPointers", "_narrow_klass", "_base")),
                      .classShift =
                          unsigned(memory.part(place("CompressedKlassPointers", "_narrow_klass", "_shift"), 4)) % 32,
                      .alignment = vm.flag(memory, "ObjectAlignmentInBytes", 4)};
    if (encoding.compactHeaders)
        encoding.classInMark = unsigned(vm("markWord::klass_shift"));
    // A census notes what it needs in the bits of a header that lie below the class.
    constexpr unsigned kKnownClassInMark = 42;
    constexpr Address kLargestAlignment = 256;
    if (!std::has_single_bit(encoding.alignment) || encoding.alignment < 8 || encoding.alignment > kLargestAlignment ||
        (encoding.compactHeaders && encoding.classInMark != kKnownClassInMark))
        throw Unsupported("its JVM has object headers of an unknown kind.");
    return encoding;
}

} // namespace tidemark::jvm
