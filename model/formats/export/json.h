// What the writers of JSON share. Only source files include this, as the library is slow to compile.
#pragma once

#include "model/analysis/diagnosis/cause.h"
#include "model/analysis/diagnosis/report.h"
#include "model/core/text.h"

#include <nlohmann/json.hpp>

namespace tidemark {

using Json = nlohmann::ordered_json;

template <typename T>
Json orNull(const std::optional<T>& value) {
    return value ? Json(*value) : Json();
}

inline std::string printed(const Json& json, int indent = 2) {
    return withDirectionEscaped(json.dump(indent, ' ', false, Json::error_handler_t::replace)) + "\n";
}

Json toJson(const Run& run, const Finding& finding);
Json toJson(const Run& run, const Report& report);
Json toJson(std::span<const SpanFigures> spans);
Json toJson(std::span<const Replica> replicas);

inline Json linesJson(std::span<const Place> lines) {
    Json list = Json::array();
    for (const Place& place : lines)
        list.push_back({{"line", place.line.empty() ? Json() : Json(place.line)},
                        {"name", place.name},
                        {"share", std::min(1.0, place.share)}});
    return list;
}

} // namespace tidemark
