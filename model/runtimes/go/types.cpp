#include "model/runtimes/go/types.h"

#include "model/runtimes/go/names.h"

#include <algorithm>
#include <bit>

namespace tidemark::go {
namespace {

// A descriptor begins with the size of its type, and that of the part which has pointers.
constexpr Address kPointerBytes = 8;
constexpr Address kFlags = 20;
constexpr Address kAlignment = 21;
constexpr Address kKindByte = 23;
constexpr Address kNameOffset = 40;
/// Where what is particular to its kind begins.
constexpr Address kParts = 48;
constexpr Address kPackageOfStruct = 80;

constexpr std::uint64_t kHasPackage = 1;
constexpr std::uint64_t kNameHasStar = 2;
constexpr std::uint64_t kIsNamed = 4;

// Kinds, as the package reflect numbers them.
constexpr unsigned kArray = 17;
constexpr unsigned kInterface = 20;
constexpr unsigned kStruct = 25;
constexpr unsigned kUnsafePointer = 26;

constexpr std::size_t kLongestTypeName = 300;
constexpr std::uint64_t kMostFields = 4096;
constexpr int kDeepestNesting = 32;
constexpr std::size_t kMostStepsForSlots = 1 << 16;

unsigned reflectKindOf(TargetMemory& memory, Address descriptor) {
    return memory.part(descriptor + kKindByte, 1) & 31;
}

Type::Kind kindOf(TargetMemory& memory, Address descriptor) {
    const unsigned kind = reflectKindOf(memory, descriptor);
    return kind == kInterface && memory.word(descriptor + kParts + 16) == 0 ? Type::Kind::Any : kindOfReflect(kind);
}

bool hasPointers(const Type& type, int depth) {
    if (type.kind == Type::Kind::Array)
        return type.size > 0 && type.element && depth < kDeepestNesting && hasPointers(*type.element, depth + 1);
    return type.kind == Type::Kind::Struct ? !type.slots.empty() : type.kind != Type::Kind::Plain;
}

} // namespace

Type::Kind kindOfReflect(std::uint64_t kind) {
    using enum Type::Kind;
    constexpr Type::Kind kKinds[] = {Array, Channel, Raw, Interface, Map, Pointer, Slice, String, Struct, Raw};
    return kind < kArray || kind > kUnsafePointer ? Plain : kKinds[kind - kArray];
}

std::uint64_t sizeOfKind(Type::Kind kind) {
    using enum Type::Kind;
    if (kind == Plain || kind == Array || kind == Struct)
        return 0;
    return kind == Slice ? 24 : kind == String || kind == Any || kind == Interface ? 16 : 8;
}

const Type::Field* Type::field(std::string_view fieldName) const {
    const auto found = std::ranges::find(fields, fieldName, &Field::name);
    return found == fields.end() ? nullptr : &*found;
}

bool Type::isOwn() const {
    return kind == Kind::Struct && !package.empty() && !isStandard(package);
}

bool TypeTable::isDescriptor(TargetMemory& memory, Address address) const {
    if (address % 8 != 0 || !m_descriptors.contains(address))
        return false;
    const unsigned kind = reflectKindOf(memory, address);
    const std::uint64_t alignment = memory.part(address + kAlignment, 1);
    if (kind == 0 || kind > kUnsafePointer || !std::has_single_bit(alignment) || alignment > 8 ||
        memory.part(address + kAlignment + 1, 1) != alignment)
        return false;
    const std::uint64_t size = memory.word(address);
    const std::uint64_t pointerBytes = memory.word(address + kPointerBytes);
    const std::uint64_t fixedSize = sizeOfKind(kindOf(memory, address));
    const std::uint64_t name = memory.part(address + kNameOffset, 4);
    return size % alignment == 0 && size >> 47 == 0 && pointerBytes <= size && pointerBytes % 8 == 0 &&
           (fixedSize == 0 || size == fixedSize) && name > 0 && m_descriptors.contains(m_descriptors.start + name);
}

/// A name is a byte of flags, its length at seven bits to the byte, and its text.
std::string TypeTable::nameAt(TargetMemory& memory, Address address) const {
    if (!m_descriptors.contains(address))
        return {};
    const std::size_t length = memory.part(address + 1, 1);
    if (length < 128)
        return memory.text(address + 2, length);
    return memory.text(address + 3, std::min(kLongestTypeName, length - 128 + 128 * memory.part(address + 2, 1)));
}

std::string TypeTable::nameOf(TargetMemory& memory, Address descriptor) const {
    const std::string name = nameAt(memory, m_descriptors.start + memory.part(descriptor + kNameOffset, 4));
    return name.substr(!name.empty() && memory.part(descriptor + kFlags, 1) & kNameHasStar ? 1 : 0);
}

std::string TypeTable::packageOfStruct(TargetMemory& memory, Address descriptor) const {
    const bool isNamed = (~memory.part(descriptor + kFlags, 1) & (kHasPackage | kIsNamed)) == 0;
    const std::uint64_t path = isNamed ? memory.part(descriptor + kPackageOfStruct, 4) : 0;
    return path == 0 ? "" : nameAt(memory, m_descriptors.start + path);
}

Type& TypeTable::add() {
    return m_types.emplace_back(Type{.number = std::uint32_t(m_types.size())});
}

const Type* TypeTable::begin(TargetMemory& memory, Address descriptor) {
    if (Type** known = descriptor ? m_byDescriptor.find(descriptor) : nullptr)
        return *known;
    if (!isDescriptor(memory, descriptor))
        return nullptr;
    Type read{.kind = kindOf(memory, descriptor),
              .number = std::uint32_t(m_types.size()),
              .size = memory.word(descriptor),
              .name = withoutPaths(nameOf(memory, descriptor))};
    if (read.kind == Type::Kind::Struct)
        read.package = packageOfStruct(memory, descriptor);
    Type& type = m_types.emplace_back(std::move(read));
    m_begun.emplace_back(&type, descriptor);
    return m_byDescriptor.emplace(descriptor).first = &type;
}

void TypeTable::readParts(TargetMemory& memory, Type& type, Address descriptor) {
    using enum Type::Kind;
    if (type.kind == Pointer || type.kind == Slice || type.kind == Array || type.kind == Channel)
        type.element = begin(memory, memory.word(descriptor + kParts));
    else if (type.kind == Map)
        type.element = begin(memory, memory.word(descriptor + kParts + 16));
    if (type.kind != Struct)
        return;
    type.fields.clear();
    const Address first = memory.word(descriptor + kParts + 8);
    for (std::uint64_t i = 0; i < std::min(memory.word(descriptor + kParts + 16), kMostFields); ++i) {
        const Address field = first + 24 * i;
        const Type* part = begin(memory, memory.word(field + 8));
        if (!part)
            break;
        type.fields.push_back({nameAt(memory, memory.word(field)), memory.word(field + 16), part});
    }
}

const Type* TypeTable::derived(Type::Kind kind, const Type* element) {
    Type& type = add();
    type.kind = kind;
    type.size = sizeOfKind(kind);
    type.element = element;
    type.name = element ? "*" + element->name : "interface {}";
    return &type;
}

/// Gives types to the unsafe pointers of the runtime and the standard library.
void TypeTable::recognise(Type& type) {
    std::vector<Type::Field>& fields = type.fields;
    if (fields.empty())
        return;
    if (type.package == "container/list" && type.name == "list.List") {
        type.role = Type::Role::List;
    } else if (type.package == "sync" && type.name == "sync.Map") {
        type.role = Type::Role::SyncMap;
    } else if (type.package == "sync" && type.name == "sync.entry" && fields[0].type->kind == Type::Kind::Raw) {
        fields[0].type = derived(Type::Kind::Pointer, derived(Type::Kind::Any, nullptr));
    } else if (type.package == "sync" && type.name == "sync.Pool") {
        for (Type::Field& field : fields)
            if (field.name == "local" || field.name == "victim")
                field.type = derived(Type::Kind::Pooled, nullptr);
    } else if (type.package == "sync/atomic" && type.name.starts_with("atomic.Pointer[")) {
        // Its first field is an empty array of pointers to its target.
        if (const Type* pointer = fields[0].type->element; pointer && pointer->kind == Type::Kind::Pointer)
            fields.back().type = pointer;
    } else if (type.name.starts_with("map.bucket[")) {
        type.role = Type::Role::OldBucket;
        if (fields.back().type->kind != Type::Kind::Plain)
            fields.back().type = derived(Type::Kind::Overflow, &type);
    } else if (type.name.starts_with("map.group[")) {
        type.role = Type::Role::SwissGroup;
    }
}

void TypeTable::addSlots(const Type& part, std::uint64_t offset, int depth, Type& whole, std::size_t& stepsLeft) const {
    if (stepsLeft == 0 || depth > kDeepestNesting || offset % 8 != 0 || offset > whole.size ||
        part.size > whole.size - offset || part.size < std::max<std::uint64_t>(8, sizeOfKind(part.kind)))
        return;
    --stepsLeft;
    const bool isContainer = part.role == Type::Role::List || part.role == Type::Role::SyncMap;
    if (part.kind == Type::Kind::Struct && (depth == 0 || !isContainer)) {
        for (const Type::Field& field : part.fields)
            addSlots(*field.type, offset + field.offset, depth + 1, whole, stepsLeft);
    } else if (part.kind == Type::Kind::Array) {
        if (part.element && part.element->size >= 8 && hasPointers(*part.element, 0))
            whole.slots.push_back({offset / 8, &part});
    } else if (part.kind != Type::Kind::Plain) {
        whole.slots.push_back({offset / 8, &part});
    }
}

void TypeTable::finish(TargetMemory& memory) {
    while (!m_begun.empty()) {
        memory.budget().step();
        // It stays listed until it has been read, since any read may end the census.
        const std::size_t last = m_begun.size() - 1;
        readParts(memory, *m_begun[last].first, m_begun[last].second);
        m_begun.erase(m_begun.begin() + std::ptrdiff_t(last));
    }
    for (std::size_t i = m_finished; i < m_types.size(); ++i)
        recognise(m_types[i]);
    // An array is a slot if its elements have any, which an earlier round may have had to find out.
    for (bool changed = true; changed;) {
        changed = false;
        for (std::size_t i = m_finished; i < m_types.size(); ++i) {
            Type& type = m_types[i];
            const bool hadSlots = !type.slots.empty();
            Type whole{.size = type.size};
            std::size_t stepsLeft = kMostStepsForSlots;
            addSlots(type, 0, 0, whole, stepsLeft);
            changed |= !hadSlots && !whole.slots.empty();
            type.slots = std::move(whole.slots);
        }
    }
    m_finished = m_types.size();
}

const Type* TypeTable::at(TargetMemory& memory, Address descriptor) {
    const Type* type = begin(memory, descriptor);
    if (m_finished != m_types.size())
        finish(memory);
    return type;
}

const Type* TypeTable::ofMethodTable(TargetMemory& memory, Address table) {
    const Address interface = table % 8 == 0 ? memory.word(table) : 0;
    if (!isDescriptor(memory, interface) || reflectKindOf(memory, interface) != kInterface)
        return nullptr;
    return at(memory, memory.word(table + 8));
}

const Type* TypeTable::structNamed(TargetMemory& memory, std::string_view name) {
    const std::hash<std::string_view> hash;
    if (!m_structs) {
        std::unordered_map<std::size_t, Address> structs;
        for (Address at = m_descriptors.start / 8 * 8; (at = memory.skipUntouched(at)) < m_descriptors.end; at += 8) {
            if (reflectKindOf(memory, at) != kStruct || !isDescriptor(memory, at))
                continue;
            const std::string own = nameOf(memory, at);
            if (const std::size_t dot = own.find('.'); dot != std::string::npos)
                structs.try_emplace(hash(packageOfStruct(memory, at) + own.substr(dot)), at);
        }
        m_structs = std::move(structs);
    }
    const auto found = m_structs->find(hash(name));
    return found == m_structs->end() ? nullptr : at(memory, found->second);
}

} // namespace tidemark::go
