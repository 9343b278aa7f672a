#include "model/analysis/holders/exact_owners.h"

#include "model/core/objects.h"

namespace tidemark {

std::string exactName(const Run& run, const std::string& owner) {
    const std::string prefix = std::string(objects::owner::kShared) + ": ";
    if (!owner.starts_with(prefix))
        return owner == objects::owner::kUnowned ? objects::owner::kNotTraced : owner;
    std::string names = owner.substr(prefix.size());
    if (const std::size_t plus = names.rfind(" + "); plus != std::string::npos)
        return names.substr(0, plus).append(" together with ").append(names, plus + 3);
    for (const Event& told : run.events) {
        const std::size_t end = told.kind == event::kOriginalName ? told.text.find('\n') : std::string::npos;
        if (end <= owner.size() && owner.compare(0, end, told.text, 0, end) == 0 &&
            (end == owner.size() || owner[end] == '.' || owner[end] == '['))
            return told.text.substr(end + 1) + owner.substr(end);
    }
    const std::size_t last = names.rfind(" = ");
    return last == std::string::npos ? names : names.substr(last + 3);
}

bool liesWithin(const std::string& container, const std::string& owner) {
    if (owner == objects::owner::kUnowned)
        return container == objects::owner::kHeldByC || container == objects::owner::kGarbage;
    // An owner's own attributes are owners, but those of a dict's value are not.
    return container.starts_with(owner + "[") || container.starts_with(owner + ".__traceback__") ||
           container.starts_with(owner + ".__dict__[") ||
           (owner.find('[') != std::string::npos && container.starts_with(owner + "."));
}

NamedSeries exactOwnersOf(const Run& run, const SeriesKey& owner) {
    const std::string dimension = std::string(objects::kPythonPrefix).append(objects::kContainers);
    const std::string first = owner.group == objects::owner::kUnowned ? "" : owner.group;
    NamedSeries pieces{{owner.group, run.series.at(owner)}};
    for (auto entry = run.series.lower_bound({dimension, first});
         entry != run.series.end() && entry->first.dimension == dimension && entry->first.group.starts_with(first);
         ++entry) {
        const auto& [key, series] = *entry;
        if (key.process != owner.process || !liesWithin(key.group, owner.group) || series.empty())
            continue;
        // Paths come in order, so the last piece that holds this one is the nearest.
        const auto holder = std::find_if(pieces.rbegin(), pieces.rend(), [&, &path = key.group](const auto& piece) {
            return liesWithin(path, piece.first);
        });
        holder->second = without(holder->second, series);
        pieces.emplace_back(key.group, series);
    }
    for (auto& [name, series] : pieces)
        name = exactName(run, name);
    // Format 1 did not tell what was unowned apart.
    if (pieces.size() == 1 && owner.group == objects::owner::kUnowned)
        pieces.front().first = owner.group;
    return pieces;
}

} // namespace tidemark
