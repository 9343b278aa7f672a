#include "model/runtimes/node/objects.h"

#include <boost/locale/encoding_utf.hpp>

namespace tidemark::node {
namespace {

unsigned instanceTypeIn(Value secondWordOfMap) {
    return secondWordOfMap >> 32 & 0xffff;
}

std::size_t wordsFor(std::uint64_t bytes) {
    return (bytes + 7) / 8;
}

} // namespace

bool Objects::isMap(Value map) {
    const Value header = field(map, 0);
    if (const Node node = nodeBy(header))
        return shapeOfNode(node).role == Role::Map;
    // The map of all maps describes itself.
    const Value headerOfHeader = field(header, 0);
    return m_layout.roleOf(instanceTypeIn(field(header, 1))) == Role::Map &&
           (nodeBy(headerOfHeader) != 0 || m_layout.roleOf(instanceTypeIn(field(headerOfHeader, 1))) == Role::Map);
}

const Shape* Objects::shapeBy(Value header) {
    if (const Node node = nodeBy(header))
        return &shapeOfNode(node);
    if (!isPointer(header))
        return nullptr;
    if (const auto* known = m_shapesByMap.find(header))
        return *known;
    if (!isMap(header))
        return nullptr;
    const Value packed = field(header, 1);
    m_shapes.push_back({.map = header,
                        .number = std::uint32_t(m_shapes.size()),
                        .role = m_layout.roleOf(instanceTypeIn(packed)),
                        .instanceType = std::uint16_t(instanceTypeIn(packed)),
                        .words = std::uint8_t(packed),
                        .firstField = std::uint8_t(packed >> 8),
                        .kinds = std::uint8_t(packed >> 56),
                        .flags = std::uint32_t(field(header, 2))});
    return m_shapesByMap.emplace(header).first = &m_shapes.back();
}

Role Objects::roleOf(Value object) {
    const Shape* shape = shapeOf(object);
    return shape ? shape->role : Role::Free;
}

void Objects::note(Value& header, const Shape& shape) {
    header = kNoted << 32 | m_shapesOfNodes.size();
    m_shapesOfNodes.push_back(shape.number);
}

/// For V8's rarer kinds of objects, none of which points to a map. What follows the last of a page is untouched.
std::size_t Objects::sizeUpToNextObject(std::span<const Value> words) {
    constexpr std::size_t kMostZeros = 32;
    std::size_t size = 2;
    for (std::size_t next = size; next < std::min(words.size(), size + kMostZeros); ++next) {
        if (shapeBy(words[next]))
            return next;
        if (words[next] != 0)
            size = next + 1;
    }
    return size;
}

std::size_t Objects::sizeOf(std::span<const Value> words, const Shape& shape) {
    if (shape.words != 0 || words.size() < 2)
        return std::min<std::size_t>(words.size(), std::max<std::size_t>(1, shape.words));
    const std::size_t length = std::uint32_t(integerOf(words[1]));
    const auto size = [&]() -> std::size_t {
        switch (shape.role) {
        case Role::FlatString:
            return 2 + wordsFor(isWide(shape) ? 2 * length : length);
        case Role::Slots:
        case Role::Doubles:
        case Role::Context:
        case Role::FunctionContext:
        case Role::ModuleContext:
        case Role::NativeContext:
            return 2 + length;
        case Role::ByteArray:
            return 2 + wordsFor(length);
        case Role::Properties:
            return 2 + length % 1024; // The rest is the hash of its object.
        case Role::Descriptors:
            return m_layout.firstDescriptor + 3 * std::size_t(std::uint16_t(words[1]));
        case Role::WeakList:
            return 3 + length;
        default:
            return sizeUpToNextObject(words);
        }
    };
    return std::min(words.size(), size());
}

std::span<const Value> Objects::slotsOf(Value array) {
    const auto words = wordsOf(array);
    const Shape* shape = words.size() < 2 ? nullptr : shapeBy(words[0]);
    if (!shape || (shape->role != Role::Slots && shape->role != Role::Properties && !isContext(shape->role)))
        return {};
    return words.first(std::max<std::size_t>(2, sizeOf(words, *shape))).subspan(2);
}

void Objects::visitText(Value text, std::size_t most, const Characters& visit) {
    constexpr int kMostPieces = 1000;
    struct Piece {
        Value text = 0;
        std::size_t from = 0; ///< Only a flat string is ever sliced.
        std::size_t most = SIZE_MAX;
    };
    std::vector<Piece> ahead{{text}};
    for (int pieces = 0; !ahead.empty() && most > 0 && pieces < kMostPieces; ++pieces) {
        const Piece piece = ahead.back();
        ahead.pop_back();
        const auto words = wordsOf(piece.text);
        const Shape* shape = words.size() < 3 ? nullptr : shapeBy(words[0]);
        if (!shape)
            return;
        const std::size_t length = std::uint32_t(integerOf(words[1]));
        if (shape->role == Role::JoinedString) {
            ahead.insert(ahead.end(), {Piece{field(piece.text, 3)}, Piece{words[2]}});
        } else if (shape->role == Role::ThinString || shape->role == Role::Symbol) {
            ahead.push_back({words[2], piece.from, piece.most});
        } else if (shape->role == Role::SlicedString) {
            ahead.push_back({words[2], std::uint32_t(integerOf(field(piece.text, 3))), length});
        } else if (shape->role == Role::FlatString) {
            const std::size_t width = isWide(*shape) ? 2 : 1;
            const std::size_t stored = std::min(length, (words.size_bytes() - 16) / width);
            const std::size_t from = std::min(piece.from, stored);
            const std::size_t count = std::min({most, piece.most, stored - from});
            visit({reinterpret_cast<const char*>(&words[2]) + width * from, width * count}, width == 2);
            most -= count;
        }
    }
}

std::string Objects::textOf(Value name, std::size_t most) {
    std::u16string text;
    visitText(name, most, [&](std::span<const char> bytes, bool areWide) {
        for (std::size_t i = 0; i < bytes.size(); i += areWide ? 2 : 1)
            text += char16_t(std::uint8_t(bytes[i]) | (areWide ? std::uint8_t(bytes[i + 1]) << 8 : 0));
    });
    return boost::locale::conv::utf_to_utf<char>(text);
}

int Objects::lineAt(Value text, std::int64_t position) {
    int line = 1;
    std::int64_t seen = 0;
    visitText(text, std::max<std::int64_t>(0, position), [&](std::span<const char> bytes, bool areWide) {
        for (std::size_t i = 0; i < bytes.size(); i += areWide ? 2 : 1, ++seen)
            line += bytes[i] == '\n' && (!areWide || bytes[i + 1] == 0);
    });
    return seen == position ? line : 0;
}

std::vector<Property> Objects::describedProperties(Value object, const Shape& shape) {
    constexpr std::size_t kDescriptorsOfAMap = 5;
    constexpr std::uint32_t kAccessorOrConstant = 1 | 32;
    const Value descriptors = field(shape.map, kDescriptorsOfAMap);
    const std::size_t inObject = shape.words - std::min(shape.words, shape.firstField);
    std::vector<Property> properties;
    for (std::size_t i = 0; i < (shape.flags >> 10 & 1023); ++i) {
        const std::size_t entry = m_layout.firstDescriptor + 3 * i;
        const auto details = std::uint32_t(integerOf(field(descriptors, entry + 1)));
        const std::size_t index = details >> 19 & 1023;
        if (!(details & kAccessorOrConstant))
            properties.push_back({field(descriptors, entry), index < inObject
                                                                 ? field(object, shape.firstField + index)
                                                                 : field(field(object, 1), 2 + index - inObject)});
    }
    return properties;
}

std::vector<Property> Objects::propertiesOf(Value object, std::size_t most) {
    const Shape* shape = shapeOf(object);
    if (!shape || !isObject(shape->role) || shape->role == Role::Proxy)
        return {};
    if (!isDictionary(*shape))
        return describedProperties(object, *shape);
    std::vector<Property> properties;
    const auto slots = slotsOf(field(object, 1));
    if (shape->role == Role::Global) {
        for (const Value cell : slots)
            if (properties.size() < most && roleOf(cell) == Role::PropertyCell)
                properties.push_back({field(cell, 1), field(cell, 3)});
        return properties;
    }
    for (std::size_t i = m_layout.firstDictionaryEntry - 2; i + 1 < slots.size() && properties.size() < most; i += 3)
        if (const Role role = roleOf(slots[i]); isString(role) || role == Role::Symbol)
            properties.push_back({slots[i], slots[i + 1]});
    return properties;
}

Value Objects::property(Value object, std::string_view name) {
    constexpr std::size_t kMostSearched = 2000;
    for (const auto& [key, value] : propertiesOf(object, kMostSearched))
        if ((roleOf(key) == Role::Symbol || std::size_t(integerOf(field(key, 1))) == name.size()) &&
            textOf(key) == name)
            return value;
    return 0;
}

} // namespace tidemark::node
