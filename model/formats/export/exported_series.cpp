#include "model/formats/export/exported_series.h"

#include "model/analysis/holders/census_table.h"

namespace tidemark {

std::map<SeriesKey, Series> seriesToExport(const Run& run) {
    std::map<SeriesKey, Series> series = run.series;
    const auto known = [](auto id) { return int(id) == 0 ? std::nullopt : std::optional(int(id)); };
    for (const ProcessCounts& counts :
         tabulate(run, Dimension::Owner, [&](const HoldingKey& key) { return known(key.owner); }))
        for (const auto& [id, group] : counts.groups)
            series[{Dimension::Owner, run.objectNames[OwnerId(id)].name, counts.process}] = group.bytes;
    for (const ProcessCounts& counts :
         tabulate(run, Dimension::Type, [&](const HoldingKey& key) { return known(key.type); }))
        for (const auto& [id, group] : counts.groups)
            series[{Dimension::Type, run.objectNames[TypeId(id)].name, counts.process}] = group.bytes;
    return series;
}

} // namespace tidemark
