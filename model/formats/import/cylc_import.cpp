// The JSON of cylc's log_memory and log_data_store plugins: deep sizes of the scheduler's parts, which become groups.
#include "model/core/text.h"
#include "model/formats/import/importers.h"
#include "model/formats/import/run_builder.h"

#include <algorithm>
#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace tidemark {
namespace {

/// Feeds the JSON parser piece by piece.
class PieceBuffer : public std::streambuf {
public:
    explicit PieceBuffer(LineReader& lines) : m_lines(lines) {}

protected:
    int_type underflow() override {
        m_piece = m_lines.nextPiece();
        setg(m_piece.data(), m_piece.data(), m_piece.data() + m_piece.size());
        return m_piece.empty() ? traits_type::eof() : traits_type::to_int_type(m_piece[0]);
    }

private:
    LineReader& m_lines;
    std::string m_piece;
};

/// log_memory is [[time, {name: size}], ...], and log_data_store {"times": [...], "size": {name: [size, ...]}}.
struct CylcTable {
    using Event = nlohmann::json::parse_event_t;

    /// Returns whether the parser should keep the value, which it need not.
    bool take(int depth, Event what, const nlohmann::json& value) {
        if (depth > 8)
            throw std::length_error("its JSON is nested more than 8 levels deep");
        if (what == Event::object_start && depth == 0)
            byName = true;
        if (what == Event::key)
            (byName && depth == 1 ? section : name) = value;
        if (what == Event::array_start && byName)
            index = 0;
        if (what == Event::object_end && !byName)
            wholeRows = times.size();
        if (what != Event::value)
            return what != Event::array_end && what != Event::object_end;
        const auto number = value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
        if (depth == 2 && (!byName || section == "times"))
            times.push_back(number > 0 && number < 1e10 ? std::optional(fromSeconds(*number)) : std::nullopt);
        else if (depth == 3 && (byName ? section == "size" : !times.empty()))
            sizes[name].emplace_back(byName ? index++ : times.size() - 1, sizeFrom(number, 1).value_or(kUnknown));
        return false;
    }

    bool byName = false;
    std::string section;
    std::string name;
    std::size_t index = 0;
    std::size_t wholeRows = 0;
    std::vector<std::optional<Time>> times;
    std::map<std::string, std::vector<std::pair<std::size_t, Bytes>>> sizes; ///< With the index of each one's time.
};

} // namespace

bool isCylc(std::string_view beginning) {
    std::string start(beginning.substr(0, 512));
    std::erase_if(start, [](unsigned char c) { return std::isspace(c); });
    return (start.starts_with("[[") && start.find(",{") != std::string::npos) || start.starts_with(R"({"times":[)") ||
           start.starts_with(R"({"objects":{)") || start.starts_with(R"({"size":{)");
}

Run importCylc(LineReader& lines, const ImportOptions& options) {
    CylcTable table;
    SkippedLines skipped(lines);
    PieceBuffer buffer(lines);
    std::istream stream(&buffer);
    try {
        [[maybe_unused]] const auto discarded =
            nlohmann::json::parse(stream, [&](int depth, CylcTable::Event what, nlohmann::json& value) {
                return table.take(depth, what, value);
            });
    } catch (const nlohmann::json::exception& problem) {
        if (table.byName) // Its series follow each other, so a part of it is no run.
            throw Error(quote(lines.path()) + " is damaged: " + printable(shortened(problem.what(), 200)));
        table.times.resize(table.wholeRows);
        skipped.addCut(fmt::format("nothing after snapshot {} can be read", table.wholeRows));
    }

    RunBuilder builder(1e9);
    const ProcessId process = builder.processFor("", {.name = "scheduler"});
    std::map<std::size_t, std::pair<Bytes, std::optional<Bytes>>> totals; // The sum of the parts, and cylc's own.
    for (const auto& [name, sizes] : table.sizes) {
        const bool isTotal = name == "total" || name.ends_with("(total)");
        std::size_t expected = sizes.front().first;
        for (const auto& [row, bytes] : sizes) {
            if (row >= table.times.size() || !table.times[row] || bytes == kUnknown)
                continue;
            if (isTotal) {
                totals[row].second = bytes;
                continue;
            }
            // cylc leaves out what is small or absent, which is not the same as 0.
            Spool<Point>& readings = builder.readings({Dimension::Reported, name, process});
            if (row > expected && table.times[expected])
                readings.append({*table.times[expected], kUnknown});
            readings.append({*table.times[row], bytes});
            totals[row].first += bytes / 2 < (Bytes(1) << 50) - totals[row].first ? bytes : 0;
            expected = row + 1;
        }
        if (!isTotal && expected < table.times.size() && table.times[expected])
            builder.readings({Dimension::Reported, name, process}).append({*table.times[expected], kUnknown});
    }
    for (const auto& [row, total] : totals)
        builder.add(process, Metric::Heap, {*table.times[row], total.second.value_or(total.first)});
    return skipped.conclude(builder.finish({.command = "cylc scheduler", .source = "cylc"}, true), options,
                            {"These are Pympler's deep sizes of Python objects, not RSS. Shared objects go to "
                             "whichever part it met first, or to several."});
}

} // namespace tidemark
