#include "model/analysis/diagnosis/object_causes.h"

#include "model/analysis/diagnosis/places.h"
#include "model/core/text.h"

namespace tidemark {
namespace {

constexpr std::size_t kMostObjectCauses = 12;
/// What no name holds is only an estimate, in which a few samples from free lists or tables can come to this share.
constexpr double kLeastOfNoName = 0.2;
/// Below this share of a group's gain, its samples say too little of it. A list's own table may be all that has a line.
constexpr double kLeastSampled = 0.002;

/// A count that gains fewer objects has not risen.
constexpr double kFewestGained = 1;

/// Keeps the parts that gained, as shares of their sum. Returns that sum.
template <typename Key>
double normalise(std::map<Key, double>& gains) {
    std::erase_if(gains, [](const auto& part) { return part.second <= 0; });
    double sum = 0;
    for (const auto& [key, gain] : gains)
        sum += gain;
    for (auto& [key, gain] : gains)
        gain /= sum;
    return sum;
}

/// What one stack of a line has lost, another may have taken over. So only what the line gained in all is shared out.
void netOutByLine(OwnCode& code, std::map<StackId, double>& gains) {
    std::map<std::string, std::pair<double, double>> netAndGross;
    for (const auto& [stack, gain] : gains) {
        auto& [net, gross] = netAndGross[code.labelOf(code.lineOf(stack))];
        net += gain;
        gross += std::max(0.0, gain);
    }
    for (auto& [stack, gain] : gains) {
        const auto [net, gross] = netAndGross[code.labelOf(code.lineOf(stack))];
        gain = gain > 0 ? gain * net / gross : 0;
    }
}

/// What is still being built has no name yet, so one census is no evidence against C code.
bool isTelling(OwnerKind kind, double share, const CensusGains& gains, int group) {
    if (kind == OwnerKind::NoName && share < kLeastOfNoName)
        return false;
    return kind != OwnerKind::Untold && !gains.onlyTookOver(group) &&
           (!isUnreached(kind) || gains.roseRepeatedly(group));
}

} // namespace

ObjectCauses::ObjectCauses(const Run& run, const Lanes& lanes, const StackSource& stacks)
    : m_run(run), m_owners(run, lanes, Dimension::Owner), m_types(run, lanes, Dimension::Type),
      m_fills(withEstimates(run, lanes, tabulateFills(run))), m_interpreters(interpretersOf(run)),
      m_stacks(run.censuses.empty() ? nullptr : stacks.tableOf(run)) {}

void ObjectCauses::addLinesAndTypes(const ObjectGroups& groups, std::span<const TrendLine> lines,
                                    std::map<int, Cause>& causes) const {
    struct Gains {
        std::map<StackId, double> stacks;
        std::map<TypeId, double> types;
        std::map<TypeId, double> objects;
        double all = 0;
        bool hasSampledObjects = false;
    };
    std::set<int> wanted;
    for (const auto& [group, cause] : causes)
        wanted.insert(group);
    std::vector<HoldingKey> keys;
    const CensusTable holdings = groups.holdingsOf(wanted, keys);
    std::map<int, Gains> parts;
    // A type's count is exact, but its parts by stack are estimates.
    std::vector<HoldingKey> types;
    const CensusTable byType = groups.holdingsOf(wanted, types, ObjectGroups::Stacks::Together);
    for (const auto& [index, gain] : CensusGains(m_run, byType, lines).objectGains())
        parts[*groups.groupOf(types[index])].objects[types[index].type] += gain;
    for (const auto& [index, gain] : CensusGains(m_run, holdings, lines).plainGains()) {
        const HoldingKey& key = keys[index];
        Gains& gains = parts[*groups.groupOf(key)];
        gains.all += gain;
        if (m_stacks && m_stacks->contains(key.stack)) {
            gains.stacks[key.stack] += gain;
            gains.hasSampledObjects |= !isOfKind(key.type, TypeKind::TaskStack);
        }
        if (key.type != TypeId::Unknown && groups.what() == Dimension::Owner)
            gains.types[key.type] += gain;
    }
    std::optional<OwnCode> code;
    if (m_stacks)
        code.emplace(*m_stacks, m_run.ownCode());
    for (auto& [group, gains] : parts) {
        Cause& cause = causes[group];
        if (code)
            netOutByLine(*code, gains.stacks);
        if (normalise(gains.stacks) > kLeastSampled * std::abs(gains.all) && code)
            cause.lines = placesOf(*code, gains.stacks);
        cause.linesStartTasks = !cause.lines.empty() && !gains.hasSampledObjects;
        normalise(gains.types);
        std::erase_if(gains.objects, [](const auto& type) { return type.second < kFewestGained; });
        normalise(gains.objects);
        for (const auto& [type, share] : gains.types)
            cause.types.push_back(
                {{printable(m_run.objectNames[type].name), m_run.objectNames[type].kind}, share, gains.objects[type]});
        std::ranges::stable_sort(cause.types, std::greater(), &TypeShare::share);
    }
}

void ObjectCauses::addFills(const CensusGains& sizes, const Fills& containers, double rate,
                            std::map<int, Cause>& causes) const {
    const auto& [fills, entriesPerByte] = containers;
    for (auto& [group, cause] : causes) {
        const auto [length, capacity] = fills.atEnd(group);
        // A census that did not meet the container says nothing of its length.
        if (entriesPerByte.contains(group) && length > 0)
            cause.container = {.length = length,
                               .rate = entriesPerByte.at(group) * rate,
                               .capacity = capacity > 0 ? std::optional(capacity) : std::nullopt,
                               .bytes = sizes.atEnd(group).bytes,
                               .reach = kRunsInReach * m_run.info.duration,
                               .age = sizes.age()};
        cause.oneObject = sizes.atEnd(group).objects == 1;
        for (OwnerId above = m_run.objectNames[OwnerId(group)].parent; above != OwnerId::Unknown;
             above = m_run.objectNames[above].parent)
            if (const Owner& owner = m_run.objectNames[above];
                owner.kind == OwnerKind::Function && entriesPerByte.contains(int(above)))
                cause.calls = {printable(owner.name), fills.atEnd(int(above)).bytes,
                               entriesPerByte.at(int(above)) * rate};
    }
}

bool ObjectCauses::isOfKind(TypeId type, TypeKind kind) const {
    return type != TypeId::Unknown && m_run.objectNames[type].kind == kind;
}

/// A container that doubles its storage has no lasting gain in between. It is charged for the entries that it keeps
/// gaining, up to the bytes that it was seen to gain.
std::map<int, double> ObjectCauses::sharesOfOwners(const CensusGains& sizes, const Fills& fills) {
    const std::map<int, double> net = sizes.netShares();
    std::map<int, double> shares = sizes.shares();
    for (const auto& [owner, entriesPerByte] : fills.entriesPerByte) {
        const std::int64_t length = fills.gains.atEnd(owner).bytes;
        if (length <= 0 || !net.contains(owner))
            continue;
        const double byEntries =
            std::min(net.at(owner), entriesPerByte * double(sizes.atEnd(owner).bytes) / double(length));
        if (double& share = shares[owner]; share < byEntries / 2)
            share = byEntries;
    }
    return shares;
}

std::string ObjectCauses::whoseStacks(std::span<const TrendLine> lines) const {
    const CensusTable stacks = tabulate(m_run, Dimension::Owner, [&](const HoldingKey& key) {
        const bool counts = key.owner != OwnerId::Unknown && isOfKind(key.type, TypeKind::ThreadStack);
        return counts ? std::optional(int(key.owner)) : std::nullopt;
    });
    std::map<int, double> gains = CensusGains(m_run, stacks, lines).plainGains();
    normalise(gains);
    const auto most = std::ranges::find_if(gains, [](const auto& owner) { return owner.second > 0.5; });
    return most == gains.end() ? "" : printable(m_run.objectNames[OwnerId(most->first)].name);
}

std::vector<Cause> ObjectCauses::of(Dimension what, std::span<const TrendLine> lines, double rate, double least) const {
    const bool ofOwners = what == Dimension::Owner;
    // Runs of older formats have owners for such processes, which are only those of the interpreter's own C code.
    if (ofOwners &&
        std::ranges::any_of(lines, [&](const TrendLine& line) { return m_interpreters.contains(line.process); }))
        return {};
    const ObjectGroups& groups = ofOwners ? m_owners : m_types;
    const CensusGains gains(m_run, groups.table(), lines,
                            ofOwners ? groups.groupNamed(owners::kNotTraced.name) : std::nullopt);
    const auto fills = ofOwners ? std::optional(Fills{CensusGains(m_run, m_fills, lines)}) : std::nullopt;
    std::vector<std::pair<double, int>> ranked;
    for (const auto& [group, share] : fills ? sharesOfOwners(gains, *fills) : gains.shares())
        if (share >= least && (!ofOwners || isTelling(m_run.objectNames[OwnerId(group)].kind, share, gains, group)))
            ranked.emplace_back(share, group);
    std::ranges::sort(ranked, std::greater());
    ranked.resize(std::min(ranked.size(), kMostObjectCauses));
    if (ranked.empty())
        return {};
    std::map<int, Cause> causes;
    for (const auto& [share, group] : ranked) {
        Cause& cause = causes[group] = {.name = printable(groups.nameOf(group)),
                                        .dimension = what,
                                        .share = share,
                                        .lastMeasured = gains.staleSince()};
        if (ofOwners)
            cause.ownerKind = m_run.objectNames[OwnerId(group)].kind;
        else
            cause.typeKind = m_run.objectNames[TypeId(group)].kind;
    }
    addLinesAndTypes(groups, lines, causes);
    if (fills)
        addFills(gains, *fills, rate, causes);
    std::vector<Cause> result;
    result.reserve(ranked.size());
    for (const auto& [share, group] : ranked)
        result.push_back(std::move(causes[group]));
    return result;
}

} // namespace tidemark
