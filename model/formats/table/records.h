// Logs whose figures each carry their name: JSON, "rss=120MiB", and a program's own "Memory usage: 120 MB".
#pragma once

#include "model/formats/table/dialects.h"

#include <span>

namespace tidemark {

// The rows are the records that have one measure of memory: the first that is `wanted`, or else the best that recurs.
std::optional<Dialect> jsonRecords(std::string_view beginning, std::span<const std::string> wanted);
std::optional<Dialect> labelledRecords(std::string_view beginning, std::span<const std::string> wanted);

} // namespace tidemark
