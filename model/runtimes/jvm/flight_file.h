// Reads the events of a Flight Recorder file. The file describes its own types, so this knows none of them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tidemark::jvm {

/// The last chunk of a file, which is the one with the old-object samples.
class FlightFile {
public:
    struct Value {
        std::int64_t type = 0;
        std::int64_t number = 0; ///< Also the key of a value that is kept in its type's pool.
        bool pooled = false;
        std::string text;
        std::vector<Value> parts; ///< An array's items, or the fields in their order.
    };

    /// Throws std::range_error if it is damaged.
    explicit FlightFile(std::string_view bytes);

    std::vector<const Value*> events(std::string_view typeName) const;
    /// Follows fields by their names: "stackTrace.frames". An empty value if any is missing.
    const Value& at(const Value& value, std::string_view path) const;

private:
    class Cursor;
    struct Field {
        std::string name;
        std::int64_t type = 0;
        bool pooled = false;
        bool array = false;
    };
    struct Type {
        std::string name;
        std::vector<Field> fields;
    };

    void readElement(Cursor& cursor, const std::vector<std::string>& strings, Type* parent, int depth);
    Value readValue(Cursor& cursor, std::int64_t type, int depth);
    Value readField(Cursor& cursor, const Field& field, int depth);
    const Value& resolved(const Value& value) const;

    std::map<std::int64_t, Type> m_types;
    std::map<std::pair<std::int64_t, std::int64_t>, Value> m_pools;
    std::vector<Value> m_events;
    std::size_t m_valuesLeft = 2'000'000;
};

} // namespace tidemark::jvm
