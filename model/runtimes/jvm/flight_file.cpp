#include "model/runtimes/jvm/flight_file.h"

#include "model/core/text.h"
#include "model/core/units.h"

#include <algorithm>
#include <stdexcept>

namespace tidemark::jvm {
namespace {

constexpr std::size_t kChunkHeader = 68;
constexpr int kDeepestValue = 16;
constexpr std::int64_t kMetadataEvent = 0;
constexpr std::int64_t kPoolEvent = 1;

void require(bool sound) {
    if (!sound)
        throw std::range_error("its JVM wrote a flight recording that cannot be read.");
}

} // namespace

class FlightFile::Cursor {
public:
    explicit Cursor(std::string_view bytes) : m_rest(bytes) {}

    std::string_view take(std::uint64_t length) {
        require(length <= m_rest.size());
        return std::exchange(m_rest, m_rest.substr(length)).substr(0, length);
    }
    std::uint64_t bigEndian(std::size_t length) {
        std::uint64_t value = 0;
        for (const unsigned char byte : take(length))
            value = value << 8 | byte;
        return value;
    }
    /// Unlike LEB128, its ninth byte has eight bits.
    std::int64_t number() {
        std::uint64_t value = 0;
        for (unsigned shift = 0;; shift += 7) {
            const std::uint64_t byte = bigEndian(1);
            value |= (shift == 56 ? byte : byte & 0x7F) << shift;
            if (byte < 0x80 || shift == 56)
                return std::int64_t(value);
        }
    }
    Value string(std::int64_t type) {
        enum { kNull, kEmpty, kPooled, kUtf8, kCharacters, kLatin1 };
        const std::uint64_t encoding = bigEndian(1);
        Value value{type, encoding >= kPooled ? number() : 0, encoding == kPooled};
        if (encoding == kUtf8 || encoding == kLatin1)
            value.text = take(value.number);
        for (std::int64_t i = 0; encoding == kCharacters && i < value.number; ++i)
            value.text += char(std::min<std::uint64_t>(number(), 0x7F));
        return value;
    }

private:
    std::string_view m_rest;
};

FlightFile::FlightFile(std::string_view bytes) {
    std::string_view chunk;
    for (; !bytes.empty(); bytes.remove_prefix(chunk.size())) {
        require(bytes.starts_with("FLR") && bytes.size() > kChunkHeader);
        chunk = Cursor(bytes).take(std::max(Cursor(bytes.substr(8)).bigEndian(8), kChunkHeader));
    }
    require(!chunk.empty());

    Cursor metadata(chunk);
    metadata.take(Cursor(chunk.substr(24)).bigEndian(8));
    for (int field = 0; field < 5; ++field) // Its size, type, start, length and number.
        metadata.number();
    std::vector<std::string> strings;
    for (std::int64_t count = metadata.number(); count > 0; --count)
        strings.push_back(metadata.string(0).text);
    readElement(metadata, strings, nullptr, 0);

    for (std::string_view rest = chunk.substr(kChunkHeader); !rest.empty();) {
        const std::string_view whole = Cursor(rest).take(Cursor(rest).number());
        rest.remove_prefix(whole.size());
        Cursor event(whole);
        event.number();
        if (const std::int64_t type = event.number(); type == kPoolEvent) {
            for (int field = 0; field < 4; ++field) // Its start, length, link and purpose.
                event.number();
            for (std::int64_t pools = event.number(); pools > 0; --pools) {
                const std::int64_t pool = event.number();
                for (std::int64_t count = event.number(); count > 0; --count) {
                    const std::int64_t key = event.number();
                    m_pools[{pool, key}] = readValue(event, pool, 0);
                }
            }
        } else if (type != kMetadataEvent) {
            m_events.push_back(readValue(event, type, 0));
        }
    }
}

void FlightFile::readElement(Cursor& cursor, const std::vector<std::string>& strings, Type* parent, int depth) {
    require(depth < kDeepestValue);
    const auto string = [&]() -> const std::string& {
        const auto index = std::size_t(cursor.number());
        require(index < strings.size());
        return strings[index];
    };
    const std::string& element = string();
    std::map<std::string, std::string> attributes;
    for (std::int64_t count = cursor.number(); count > 0; --count) {
        const std::string& name = string();
        attributes[name] = string();
    }
    Type* type = element == "class" ? &m_types[parseInteger(attributes["id"]).value_or(0)] : nullptr;
    if (type)
        type->name = attributes["name"];
    else if (element == "field" && parent)
        parent->fields.push_back({attributes["name"], parseInteger(attributes["class"]).value_or(0),
                                  attributes["constantPool"] == "true", attributes["dimension"] == "1"});
    for (std::int64_t count = cursor.number(); count > 0; --count)
        readElement(cursor, strings, type, depth + 1);
}

FlightFile::Value FlightFile::readField(Cursor& cursor, const Field& field, int depth) {
    require(m_valuesLeft-- > 0);
    if (!field.array)
        return field.pooled ? Value{field.type, cursor.number(), true} : readValue(cursor, field.type, depth);
    Value array;
    for (std::int64_t count = cursor.number(); count > 0; --count)
        array.parts.push_back(readField(cursor, {{}, field.type, field.pooled}, depth));
    return array;
}

FlightFile::Value FlightFile::readValue(Cursor& cursor, std::int64_t type, int depth) {
    require(depth < kDeepestValue && m_types.contains(type));
    const auto& [name, fields] = m_types[type];
    if (name == "java.lang.String")
        return cursor.string(type);
    Value value{type};
    if (const int width = name == "boolean" || name == "byte" ? 1 : name == "float" ? 4 : name == "double" ? 8 : 0)
        value.number = std::int64_t(cursor.bigEndian(width));
    else if (fields.empty())
        value.number = cursor.number();
    for (const Field& field : fields)
        value.parts.push_back(readField(cursor, field, depth + 1));
    return value;
}

std::vector<const FlightFile::Value*> FlightFile::events(std::string_view typeName) const {
    std::vector<const Value*> found;
    for (const Value& event : m_events)
        if (m_types.at(event.type).name == typeName)
            found.push_back(&event);
    return found;
}

const FlightFile::Value& FlightFile::resolved(const Value& value) const {
    static const Value none;
    const auto found = m_pools.find({value.type, value.number});
    return !value.pooled ? value : found == m_pools.end() ? none : found->second;
}

const FlightFile::Value& FlightFile::at(const Value& value, std::string_view path) const {
    static const Value none;
    const Value* reached = &resolved(value);
    for (const std::string_view name : split(path, '.')) {
        const auto type = m_types.find(reached->type);
        if (type == m_types.end())
            return none;
        const std::vector<Field>& fields = type->second.fields;
        const std::size_t index = std::ranges::find(fields, name, &Field::name) - fields.begin();
        reached = index < reached->parts.size() ? &resolved(reached->parts[index]) : &none;
    }
    return *reached;
}

} // namespace tidemark::jvm
