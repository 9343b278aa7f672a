// Recognises types, and finds where their instances keep attributes.
#include "model/runtimes/python/objects.h"

#include <algorithm>

namespace tidemark::python {
namespace {

constexpr std::pair<std::string_view, Form> kForms[] = {
    {"str", Form::String},
    {"int", Form::Integer},
    {"bytes", Form::Bytes},
    {"bytearray", Form::Bytearray},
    {"tuple", Form::Tuple},
    {"list", Form::List},
    {"dict", Form::Dict},
    {"frozendict", Form::Dict},
    {"collections.OrderedDict", Form::OrderedDict},
    {"set", Form::Set},
    {"frozenset", Form::Set},
    {"collections.deque", Form::Deque},
    {"array.array", Form::Array},
    {"numpy.ndarray", Form::NumPyArray},
    {"weakref", Form::WeakReference},
    {"weakproxy", Form::WeakReference},
    {"weakcallableproxy", Form::WeakReference},
    {"weakref.ReferenceType", Form::WeakReference},
    {"weakref.ProxyType", Form::WeakReference},
    {"weakref.CallableProxyType", Form::WeakReference},
    {"generator", Form::Generator},
    {"coroutine", Form::Generator},
    {"async_generator", Form::Generator},
    {"frame", Form::Frame},
    {"code", Form::Code},
    {"type", Form::Type},
    {"module", Form::Module},
    {"functools._lru_cache_wrapper", Form::LruCache},
    {"_queue.SimpleQueue", Form::SimpleQueue},
    {"_io.StringIO", Form::StringIo},
    {"greenlet.greenlet", Form::Greenlet},
    {"xml.etree.ElementTree.Element", Form::XmlElement},
    {"_thread._local", Form::ThreadLocal},
    {"function", Form::Function},
    {"cell", Form::Cell},
};

} // namespace

bool Objects::isType(Address address, int depth) {
    constexpr std::uint64_t kReady = 1 << 12;
    constexpr std::uint64_t kMakesTypes = std::uint64_t(1) << 31;
    const Address meta = address % 8 == 0 ? m_memory.word(address + kObjectType) : 0;
    const bool madeByAType = meta == m_typeType || (meta != 0 && depth < 4 && isType(meta, depth + 1) &&
                                                    m_memory.word(meta + m_layout.typeFlags) & kMakesTypes);
    return madeByAType && m_memory.word(address + m_layout.typeFlags) & kReady;
}

const Type* Objects::learnType(Address address) {
    if (!isType(address, 0))
        return nullptr;
    const auto field = [&](std::uint32_t offset) { return std::int64_t(m_memory.word(address + offset)); };
    Type type{.address = address,
              .index = std::uint32_t(m_types.size()),
              .flags = m_memory.word(address + m_layout.typeFlags),
              .basicSize = field(m_layout.typeBasicSize),
              .itemSize = field(m_layout.typeItemSize),
              .weakList = field(m_layout.typeWeakList),
              .dictOffset = field(m_layout.typeDictOffset)};
    if (type.basicSize < 16 || type.basicSize > kMiB || type.itemSize < 0 || type.itemSize > kMiB)
        return nullptr;
    type.sharedKeys = type.isClass() ? field(m_layout.typeSharedKeys) : 0;
    chooseForm(type);
    return m_typesByAddress.emplace(address).first = &m_types.emplace_back(type);
}

void Objects::chooseForm(Type& type) {
    constexpr int kDeepestInheritance = 64;
    Address base = type.address;
    for (int depth = 0; base != 0 && depth < kDeepestInheritance;
         ++depth, base = m_memory.word(base + m_layout.typeBase)) {
        const std::string name = m_memory.text(m_memory.word(base + m_layout.typeName), 80);
        type.ofExtension |= name == "PyCapsule" || (name.find('.') != std::string::npos && !name.starts_with("_io."));
        type.eventLoop |= name == "AbstractEventLoop";
        type.recycled |= depth == 0 && (name == "tuple" || name == "list" || name == "dict" || name == "float" ||
                                        (name == "int" && m_layout.minor >= 14));
        const auto* known = std::ranges::find(kForms, name, &std::pair<std::string_view, Form>::first);
        // A class statement can take a built-in type's name, but not one with a dot in it.
        const bool isClass = Type{.flags = m_memory.word(base + m_layout.typeFlags)}.isClass();
        if (known == std::end(kForms) || (isClass && name.find('.') == std::string::npos))
            continue;
        type.form = known->second;
        type.coroutine = name == "coroutine";
        if (type.form < Form::Generator)
            type.fieldsFrom = (std::int64_t(m_memory.word(base + m_layout.typeBasicSize)) + 7) / 8 * 8;
        return;
    }
}

bool Objects::is(Address object, Form form) {
    const Type* type = typeAt(object);
    return type && type->form == form;
}

Objects::Keys Objects::keysAt(Address keys) {
    // 3.10 installs no header for this table. It has the size where later versions have logarithms.
    const bool old = m_layout.minor == 10;
    const std::uint64_t sizes = m_memory.word(keys + (old ? 8 : m_layout.keysLogSize));
    const std::uint64_t slots = old ? sizes : std::uint64_t(1) << (sizes & 63);
    const std::uint64_t indexBytes = old ? slots * (slots <= 0xFF     ? 1
                                                    : slots <= 0xFFFF ? 2
                                                                      : 4)
                                         : std::uint64_t(1) << (sizes >> 8 & 63);
    const bool withHashes = old || (sizes >> 16 & 0xFF) == 0;
    const std::uint64_t header = old ? 40 : m_layout.keysIndices;
    const std::uint64_t usable = slots * 2 / 3;
    const std::uint64_t stride = withHashes ? 24 : 16;
    const std::uint64_t count = m_memory.word(keys + (old ? 32 : m_layout.keysEntries));
    if (keys == 0 || slots >> 32 != 0 || indexBytes < slots || indexBytes > 8 * slots || count > usable ||
        !m_memory.holds(keys, header + indexBytes + usable * stride))
        return {};
    return {keys + header + indexBytes + stride - 16, count, stride, slots,
            Bytes(header + indexBytes + usable * stride)};
}

// A class with a managed dict keeps it, or its instance's bare values, in the two words before the collector's links.
Address Objects::valuesOf(Address object, const Type& type) {
    if (type.flags & m_layout.inlineValuesFlag) {
        const bool valid = m_memory.part(object + type.basicSize + 3, 1) != 0;
        return valid ? object + type.basicSize + m_layout.valuesItems : 0;
    }
    if (!(type.flags & m_layout.managedDictFlag) || m_layout.minor > 12)
        return 0;
    const Address tagged = m_memory.word(object - 24);
    return m_layout.minor == 11 ? m_memory.word(object - 32) : tagged & 1 ? tagged + 1 : 0;
}

Address Objects::dictOf(Address object, const Type& type) {
    if (type.flags & m_layout.managedDictFlag) {
        const Address dict = m_memory.word(object - 24);
        return dict & 1 ? 0 : dict;
    }
    if (type.dictOffset >= 0)
        return type.dictOffset == 0 ? 0 : m_memory.word(object + type.dictOffset);
    const std::int64_t length = std::abs(std::int32_t(m_memory.word(object + kObjectLength)) + std::int64_t(0));
    return m_memory.word(object + (type.basicSize + length * type.itemSize + 7) / 8 * 8 + type.dictOffset);
}

} // namespace tidemark::python
