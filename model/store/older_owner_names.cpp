#include "model/store/older_owner_names.h"

namespace tidemark {
namespace {

constexpr std::string_view kSharedPrefix = "Shared: ";
/// All that no Python name reached. From format 2, two containers tell its parts apart.
constexpr const char* kUnowned = "C code, or uncollected garbage";
/// No recorder wrote a path of so many steps.
constexpr std::size_t kLongestOlderPath = 4096;

/// Where the last step of a path such as `app.STATE["a.b"].done` begins, or 0.
std::size_t lastStepOf(const std::string& path) {
    std::size_t last = 0;
    bool inKey = false;
    for (std::size_t i = 0; i < path.size(); ++i) {
        inKey ^= path[i] == '"';
        if (!inKey && (path[i] == '.' || path[i] == '['))
            last = i;
    }
    return last;
}

} // namespace

bool OlderNames::liesWithin(const std::string& container, const std::string& owner) {
    if (owner == kUnowned)
        return container == owners::kHeldByC.name || container == owners::kGarbage.name;
    // An owner's own attributes were owners, but those of a dict's value were not.
    return container.starts_with(owner + "[") || container.starts_with(owner + ".__traceback__") ||
           container.starts_with(owner + ".__dict__[") ||
           (owner.find('[') != std::string::npos && container.starts_with(owner + "."));
}

/// For "Shared: a.cache = b.cache", and whatever path follows it.
std::string OlderNames::withOneName(const std::string& aliases) const {
    for (const auto& [all, original] : m_originals)
        if (aliases == all || aliases.starts_with(all + ".") || aliases.starts_with(all + "["))
            return original + aliases.substr(all.size());
    const std::size_t last = aliases.rfind(" = ");
    return aliases.substr(last == std::string::npos ? kSharedPrefix.size() : last + 3);
}

/// A path does not say where its module's name ends, so only the first step is taken for one.
OwnerId OlderNames::pythonPath(const std::string& path, bool stored) {
    const std::size_t step = path.size() < kLongestOlderPath ? lastStepOf(path) : 0;
    if (step == 0)
        return m_names.idOf(Owner{path, OwnerKind::Module});
    const OwnerId parent = pythonPath(path.substr(0, step), false);
    const OwnerKind above = m_names[parent].kind;
    OwnerKind kind = stored ? OwnerKind::Global : OwnerKind::Module;
    if (path.ends_with("()"))
        kind = OwnerKind::Function;
    else if (path.ends_with(" (lru_cache)"))
        kind = OwnerKind::Cache;
    else if (path[step] == '[')
        kind = OwnerKind::Key;
    else if (above == OwnerKind::Function)
        kind = OwnerKind::Local;
    else if (above != OwnerKind::Module)
        kind = OwnerKind::Field;
    return m_names.idOf(Owner{path, kind, parent});
}

OwnerId OlderNames::ownerOf(const std::string& stored, bool python) {
    if (stored == kUnowned)
        return m_names.idOf(owners::kNotTraced);
    for (const Owner* common : {&owners::kShared, &owners::kNotTraced, &owners::kOtherMemory, &owners::kLost,
                                &owners::kHeldByC, &owners::kGarbage})
        if (stored == common->name)
            return m_names.idOf(*common);
    if (!stored.starts_with(kSharedPrefix))
        return python ? pythonPath(stored, true) : m_names.idOf(Owner{stored});
    const std::size_t plus = stored.rfind(" + ");
    if (plus == std::string::npos)
        return pythonPath(withOneName(stored), true);
    const std::string name = stored.substr(0, plus) + " together with " + stored.substr(plus + 3);
    return m_names.idOf(Owner{name.substr(kSharedPrefix.size()), OwnerKind::Shared});
}

OwnerId OlderNames::undividedOwnerOf(const std::string& stored, bool python) {
    return stored == kUnowned ? m_names.idOf(Owner{stored, OwnerKind::Untold}) : ownerOf(stored, python);
}

TypeId OlderNames::typeOf(const std::string& stored) {
    if (stored.starts_with("blocks ") || stored.ends_with("-byte blocks"))
        return m_names.idOf(ObjectType{stored, TypeKind::Blocks});
    return m_names.idOf(
        ObjectType{stored, stored.starts_with("goroutine started ") ? TypeKind::TaskStack : TypeKind::Class});
}

} // namespace tidemark
