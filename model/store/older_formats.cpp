#include "model/store/older_formats.h"

#include "model/core/text.h"
#include "model/store/older_owner_names.h"
#include "model/store/stored_secrets.h"

#include <set>

namespace tidemark {
namespace {

constexpr std::string_view kPythonPrefix = "python-";
constexpr std::string_view kHeldBy = " held by ";
constexpr std::array kObjectDimensions{"owner",     "owner-count",     "type",     "type-count", "holding",
                                       "container", "container-count", "capacity", "census"};

std::optional<Missing> missingBy(std::string_view note) {
    if (note.starts_with("No stacks"))
        return Missing::Stacks;
    if (note.starts_with("No ") && note.find(" objects ") != std::string_view::npos)
        return Missing::Objects;
    return {};
}

/// Reads one process's series at the time of each of its censuses.
class OlderProcess {
public:
    OlderProcess(const OlderObjects::Process& stored, OlderNames& names);

    /// A series has a point only where it changes, so a census in which nothing did is known only from the `rounds`.
    std::set<Time> times(const Series* rounds) const;
    Census censusAt(Time time) const;

private:
    /// An owner, or a container within it.
    struct Piece {
        std::string path;
        OwnerId owner{};
        const Series* bytes = nullptr;
        std::size_t holder = 0; ///< The piece whose bytes include these.
    };
    struct StoredOwner {
        std::vector<Piece> pieces; ///< Itself first.
        const Series* count = nullptr;
        std::vector<std::pair<TypeId, const Series*>> types;
    };
    template <typename Id>
    struct Pair {
        Id id{};
        const Series* first = nullptr;
        const Series* second = nullptr;
    };

    const std::map<std::string, Series>& groupsIn(const char* dimension) const;
    const Series* find(const char* dimension, const std::string& group) const;
    static Bytes valueOf(const Series* series, Time time);
    static void addHoldings(const StoredOwner& stored, Time time, std::vector<Holding>& holdings);

    const OlderObjects::Groups& m_groups;
    std::map<std::string, StoredOwner> m_owners;
    std::vector<Pair<TypeId>> m_types;  ///< Their bytes and their counts.
    std::vector<Pair<OwnerId>> m_fills; ///< Their lengths and their capacities.
};

OlderProcess::OlderProcess(const OlderObjects::Process& stored, OlderNames& names) : m_groups(stored.groups) {
    for (const auto& [name, bytes] : groupsIn("owner")) {
        std::vector<Piece> pieces{{name, names.ownerOf(name, stored.python), &bytes}};
        for (const auto& [path, inside] : groupsIn("container")) {
            if (!OlderNames::liesWithin(path, name))
                continue;
            // Paths come in order, so the last piece that holds this one is the nearest.
            std::size_t holder = pieces.size() - 1;
            while (!OlderNames::liesWithin(path, pieces[holder].path))
                --holder;
            pieces.push_back({path, names.ownerOf(path, stored.python), &inside, holder});
        }
        if (pieces.size() == 1)
            pieces.front().owner = names.undividedOwnerOf(name, stored.python);
        m_owners[name] = {pieces, find("owner-count", name)};
    }
    for (const auto& [name, bytes] : groupsIn("holding"))
        if (const std::size_t at = name.find(kHeldBy); at != std::string::npos)
            if (const auto owner = m_owners.find(name.substr(at + kHeldBy.size())); owner != m_owners.end())
                owner->second.types.emplace_back(names.typeOf(name.substr(0, at)), &bytes);
    for (const auto& [name, bytes] : groupsIn("type"))
        m_types.push_back({names.typeOf(name), &bytes, find("type-count", name)});
    for (const auto& [path, length] : groupsIn("container-count"))
        m_fills.push_back({names.ownerOf(path, stored.python), &length, find("capacity", path)});
}

const std::map<std::string, Series>& OlderProcess::groupsIn(const char* dimension) const {
    static const std::map<std::string, Series> none;
    const auto found = m_groups.find(dimension);
    return found == m_groups.end() ? none : found->second;
}

const Series* OlderProcess::find(const char* dimension, const std::string& group) const {
    const auto& groups = groupsIn(dimension);
    const auto found = groups.find(group);
    return found == groups.end() ? nullptr : &found->second;
}

Bytes OlderProcess::valueOf(const Series* series, Time time) {
    const std::size_t count = series ? series->countUntil(time) : 0;
    return count == 0 ? 0 : std::max<Bytes>(0, series->points()[count - 1].value);
}

std::set<Time> OlderProcess::times(const Series* rounds) const {
    std::set<Time> found;
    for (const char* dimension : {"owner", "type"})
        for (const auto& [name, series] : groupsIn(dimension))
            for (const Point& point : series.points())
                if (point.value > 0)
                    found.insert(point.time);
    for (const Point& round : rounds && !found.empty() ? rounds->points() : std::span<const Point>())
        if (round.time > *found.begin())
            found.insert(round.time);
    return found;
}

/// Types were counted for the whole owner, so a piece surely has only as much of one as the other pieces could not.
void OlderProcess::addHoldings(const StoredOwner& stored, Time time, std::vector<Holding>& holdings) {
    std::vector<Bytes> sizes;
    for (const Piece& piece : stored.pieces) {
        Bytes size = valueOf(piece.bytes, time);
        if (!sizes.empty()) {
            size = std::min(size, sizes[piece.holder]);
            sizes[piece.holder] -= size;
        }
        sizes.push_back(size);
    }
    const Bytes whole = valueOf(stored.pieces.front().bytes, time);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
        Bytes left = sizes[i];
        for (const auto& [type, series] : stored.types) {
            const Bytes bytes = std::clamp<Bytes>(valueOf(series, time) - (whole - sizes[i]), 0, left);
            holdings.push_back({{stored.pieces[i].owner, type}, {bytes}});
            left -= bytes;
        }
        holdings.push_back({{stored.pieces[i].owner}, {left, sizes.size() == 1 ? valueOf(stored.count, time) : 0}});
    }
}

Census OlderProcess::censusAt(Time time) const {
    std::vector<Holding> owned;
    for (const auto& [name, stored] : m_owners)
        addHoldings(stored, time, owned);
    std::vector<Holding> types;
    types.reserve(m_types.size());
    for (const auto& [type, bytes, count] : m_types)
        types.push_back({{.type = type}, {valueOf(bytes, time), valueOf(count, time)}});
    const auto holdsAny = [](const Holding& holding) { return holding.count.bytes > 0; };
    Census census{.time = time,
                  .hasOwners = std::ranges::any_of(owned, holdsAny),
                  .hasTypes = std::ranges::any_of(types, holdsAny),
                  .holdings = withTypeTotals(owned, types)};
    for (const auto& [owner, length, capacity] : m_fills)
        if (valueOf(length, time) > 0)
            census.fills.push_back({owner, valueOf(length, time), valueOf(capacity, time)});
    return census;
}

} // namespace

bool isOfOlderFormat(SQLite::Database& database) {
    return database.execAndGet("PRAGMA user_version").getInt() < 3;
}

void maskOlderNames(SQLite::Database& database, Masker& masker) {
    maskPaths(database, masker, "event", "text", "kind IN ('chain', 'original_name', 'cache_full')");
    maskPaths(database, masker, "name", "text",
              "id IN (SELECT s.name FROM series s JOIN name d ON d.id = s.dimension WHERE d.text LIKE 'python-%')");
}

Series* OlderObjects::take(std::string_view storedDimension, const std::string& group, ProcessId id, Masker& masker) {
    const bool python = storedDimension.starts_with(kPythonPrefix);
    const std::string dimension(storedDimension.substr(python ? kPythonPrefix.size() : 0));
    if (std::ranges::find(kObjectDimensions, dimension) == kObjectDimensions.end())
        return nullptr;
    if (dimension == "census")
        return &m_rounds[python];
    Process& process = m_processes[id];
    process.python |= python;
    return &process.groups[dimension][masker.masked(group, Masker::Text::Path)];
}

bool OlderObjects::take(Event& stored, Masker& masker) {
    if (stored.kind == event::kNotSeen)
        stored.missing = missingBy(stored.text);
    if (stored.kind == event::kRuntime)
        stored.text.resize(std::min(stored.text.size(), stored.text.find('\n')));
    if (constexpr std::string_view kOption = " --python-objects";
        stored.kind == event::kRecipe && stored.text.find(kOption) != std::string::npos)
        stored.text.replace(stored.text.find(kOption), kOption.size(), " --read-only --objects");
    if (stored.kind != "chain" && stored.kind != "original_name" && stored.kind != "cache_full")
        return false;
    const std::string text = masker.masked(stored.text, Masker::Text::Path);
    const std::vector<std::string_view> lines = split(text, '\n');
    if (stored.kind == "chain")
        m_chains[std::string(lines.front())] = {lines.begin() + 1, lines.end()};
    else if (stored.kind == "original_name")
        m_originals[std::string(lines.front())] = lines.back();
    else
        m_fullCaches.push_back({stored.process, stored.when.from, text});
    return true;
}

void OlderObjects::convert(Run& run) const {
    NameIndex index;
    OlderNames names(index, m_originals);
    run.censuses.clear();
    for (const auto& [id, stored] : m_processes) {
        const OlderProcess process(stored, names);
        const auto alike = [&, python = stored.python](const auto& other) { return other.second.python == python; };
        const bool alone = std::ranges::count_if(m_processes, alike) == 1 && m_rounds.contains(stored.python);
        CensusDifferences differences;
        std::optional<Reach> before;
        for (const Time time : process.times(alone ? &m_rounds.at(stored.python) : nullptr)) {
            Census census = process.censusAt(time);
            census.process = id;
            // Their recorders kept torn censuses. One is left out unless the next has lost as much.
            const Reach reach = Reach::of(census, index.all());
            const bool torn = before && reach.looksTornAfter(*before);
            before = reach;
            if (torn || !run.process(id))
                continue;
            for (const auto& [name, links] : m_chains)
                census.chains.push_back({names.ownerOf(name, stored.python), links});
            // Format 1 kept no lengths, and so a full cache counts as one entry of one.
            for (const FullCache& cache : m_fullCaches)
                if (cache.process == id && cache.since <= time && !stored.groups.contains("capacity"))
                    census.fills.push_back({names.ownerOf(cache.name, true), 1, 1});
            run.censuses.push_back(std::make_shared<Census>(differences.changesIn(census)));
        }
    }
    run.objectNames = index.all();
}

} // namespace tidemark
