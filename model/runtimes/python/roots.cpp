#include "model/runtimes/python/roots.h"

#include "model/core/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace tidemark::python {
namespace {

class RootFinder {
public:
    explicit RootFinder(Heap& heap) : m_heap(heap), m_objects(heap.objects), m_graph(heap.graph) {}

    std::vector<Fill> find(const RuntimeState& runtime);

private:
    /// Of several names, those of the first rank count.
    enum Rank { Definition, Global, ClassAttribute, Local, Self };
    /// The standard library comes last, or its registries of threads and tasks would own all that runs.
    /// So would any future through its event loop, which therefore belongs to nobody else.
    enum Tier { ProgramGlobals, ProgramLocals, StandardGlobals, StandardLocals, EventLoops, kTiers };

    /// A module, a class or a function, under which roots are named.
    struct Scope {
        OwnerId owner{};
        OwnerId module{};
        bool standard = false;
    };
    struct Named {
        Root root;
        Rank rank = Definition;
        bool standard = false;
    };
    struct Module {
        Node node = 0;
        std::string name;
        std::string file;
    };

    const Type& typeOf(Node node) const { return *m_heap.typeOf(node); }
    static bool isMain(const std::string& module) { return module == "__main__" || module == "__mp_main__"; }
    std::string moduleName(const std::string& name) const {
        return isMain(name) ? m_script : name.empty() ? "(no module)" : name;
    }

    Scope scopeOf(const std::string& module);
    Scope scopeOf(const std::string& module, const std::string& name, OwnerKind kind);
    void addRoot(Address object, Rank rank, const Scope& scope, Owner owner, bool lasts = false);
    void addNamespace(Node node, const Scope& scope, Rank rank);
    void addClasses(std::vector<Node> classes);
    void sortByEndOfImport(std::vector<Module>& modules);
    void addModules(const std::vector<Node>& nodes);
    void addCaches(const std::vector<Node>& caches);
    std::vector<Fill> addLocals(const std::vector<Address>& running, const std::vector<Node>& coroutines);

    Heap& m_heap;
    Objects& m_objects;
    ObjectGraph& m_graph;
    std::string m_script = "__main__";
    std::set<std::string> m_standardModules;
    std::vector<Named> m_named;
    AddressMap<std::size_t> m_places; ///< In m_named, by node.
};

RootFinder::Scope RootFinder::scopeOf(const std::string& module) {
    const OwnerId owner = m_graph.names.idOf(Owner{moduleName(module), OwnerKind::Module});
    return {owner, owner, m_standardModules.contains(module)};
}

RootFinder::Scope RootFinder::scopeOf(const std::string& module, const std::string& name, OwnerKind kind) {
    Scope scope = scopeOf(module);
    scope.owner = m_graph.names.idOf(Owner{moduleName(module) + "." + name, kind, scope.module});
    return scope;
}

/// An object with several names keeps the program's own that is oldest. Other modules have imported it, and an
/// argument is only a second name for what a caller holds.
void RootFinder::addRoot(Address object, Rank rank, const Scope& scope, Owner owner, bool lasts) {
    const Node node = m_heap.index->find(object);
    if (node == 0)
        return;
    const auto [place, isNew] = m_places.emplace(node);
    if (isNew) {
        place = m_named.size();
        m_named.emplace_back();
    }
    Named& known = m_named[place];
    const bool locals = rank >= Local && known.rank >= Local;
    if (isNew || (locals ? std::tie(scope.standard, rank) < std::tie(known.standard, known.rank)
                         : std::tie(rank, scope.standard) < std::tie(known.rank, known.standard))) {
        // Only the program's own names are worth listing among sharers.
        const bool shares = !scope.standard && rank != Definition;
        known = {{node, std::move(owner), scope.module, shares, lasts}, rank, scope.standard};
    }
}

void RootFinder::addNamespace(Node node, const Scope& scope, Rank rank) {
    const Address object = m_graph.address(node);
    const Owner itself = m_graph.names[scope.owner];
    addRoot(object, Definition, scope, itself);
    addRoot(m_objects.dictOf(object, typeOf(node)), Definition, scope, itself);
    for (const auto& [name, value] : m_objects.attributesOf(object, typeOf(node)))
        addRoot(value, rank, scope, {itself.name + "." + name, OwnerKind::Global, scope.owner});
}

/// Only a class that a global or another class names is a definition. Any other was made on the way, and is data.
void RootFinder::addClasses(std::vector<Node> classes) {
    for (std::size_t before = 0; std::exchange(before, classes.size()) != classes.size();) {
        std::vector<Node> left;
        for (const Node node : classes) {
            if (!m_places.find(node)) {
                left.push_back(node);
                continue;
            }
            const auto [module, name] = m_objects.nameOfType(m_graph.address(node));
            addNamespace(node, scopeOf(module, name, OwnerKind::Module), ClassAttribute);
        }
        classes = std::move(left);
    }
}

/// A module moves to the end of sys.modules once its import is done. The main script comes last of all.
void RootFinder::sortByEndOfImport(std::vector<Module>& modules) {
    const auto sys = std::ranges::find(modules, "sys", &Module::name);
    if (sys == modules.end())
        return;
    const Address imported =
        m_objects.itemOf(m_objects.dictOf(m_graph.address(sys->node), typeOf(sys->node)), "modules");
    std::unordered_map<Address, std::size_t> places;
    for (const auto& [name, module] : m_objects.itemsOf(imported))
        places.try_emplace(module, places.size());
    std::ranges::stable_sort(modules, {}, [&](const Module& module) {
        const auto place = places.find(m_graph.address(module.node));
        return isMain(module.name) || place == places.end() ? places.size() : place->second;
    });
}

void RootFinder::addModules(const std::vector<Node>& nodes) {
    std::vector<Module> modules;
    std::string library;
    for (const Node node : nodes) {
        const Address dict = m_objects.dictOf(m_graph.address(node), typeOf(node));
        const auto& [ignored, name, file] =
            modules.emplace_back(Module{node, m_objects.text(m_objects.itemOf(dict, "__name__")),
                                        m_objects.text(m_objects.itemOf(dict, "__file__"))});
        if (isMain(name) && file.ends_with(".py"))
            m_script = baseName(std::string_view(file).substr(0, file.size() - 3));
        if (name == "os")
            library = file.substr(0, file.rfind('/') + 1);
    }
    for (const auto& [node, name, file] : modules)
        if (!isMain(name) && (file.empty() || (!library.empty() && file.starts_with(library) &&
                                               file.find("-packages/") == std::string::npos)))
            m_standardModules.insert(name);
    sortByEndOfImport(modules);
    for (const Module& module : modules)
        addNamespace(module.node, scopeOf(module.name), Global);
}

/// A function's cache is a definition. Those that are made for each instance of a class belong to the instances.
void RootFinder::addCaches(const std::vector<Node>& caches) {
    std::map<std::pair<std::string, std::string>, std::vector<Node>> byFunction;
    for (const Node node : caches) {
        m_objects.memory().budget().step();
        const Address dict = m_objects.dictOf(m_graph.address(node), typeOf(node));
        byFunction[{m_objects.text(m_objects.itemOf(dict, "__module__")),
                    m_objects.text(m_objects.itemOf(dict, "__qualname__"))}]
            .push_back(node);
    }
    for (const auto& [function, nodes] : byFunction) {
        const auto& [module, name] = function;
        const Scope scope = scopeOf(module);
        for (const Node node : nodes)
            if (!name.empty() && (nodes.size() == 1 || m_places.find(node)))
                addRoot(m_graph.address(node), Definition, scope,
                        {fmt::format("{}.{} (lru_cache)", moduleName(module), name), OwnerKind::Cache, scope.module});
    }
}

/// The first name wins, so those that last come first, whichever task happens to be running.
std::vector<Fill> RootFinder::addLocals(const std::vector<Address>& running, const std::vector<Node>& coroutines) {
    std::map<Address, Objects::Name> names; // By code object.
    const auto nameOf = [&](Address frame) -> const Objects::Name& {
        const auto [entry, isNew] = names.try_emplace(m_objects.memory().word(frame + m_objects.layout().frameCode));
        return isNew ? entry->second = m_objects.nameOfFrame(frame) : entry->second;
    };
    std::vector<Address> frames;
    for (const Node node : coroutines)
        if (typeOf(node).form == Form::Greenlet)
            std::ranges::copy(m_objects.framesOfGreenlet(m_graph.address(node)), std::back_inserter(frames));
        else if (const Address frame = m_objects.frameOf(m_graph.address(node)))
            frames.push_back(frame);
    const auto inTask = std::ranges::find_first_of(running, frames);
    std::map<const Objects::Name*, std::int64_t> tasks;
    for (const Address frame : frames)
        ++tasks[&nameOf(frame)];
    std::ranges::stable_sort(frames, {}, [&](Address frame) {
        return std::pair(tasks[&nameOf(frame)], std::string_view(nameOf(frame).qualified));
    });
    frames.insert(frames.begin(), running.begin(), inTask);
    frames.insert(frames.end(), inTask, running.end());
    std::map<OwnerId, std::int64_t> calls;
    std::set<Address> seen;
    bool beforeMain = true;
    for (const Address frame : frames) {
        m_objects.memory().budget().step();
        if (!seen.insert(frame).second)
            continue;
        const auto& [module, function] = nameOf(frame);
        const Scope scope = scopeOf(module, function + "()", OwnerKind::Function);
        ++calls[scope.owner];
        const bool isOwnFunction = !scope.standard && function != "<module>";
        const bool lasts = isOwnFunction && (beforeMain || tasks[&nameOf(frame)] == 1);
        beforeMain &= !isOwnFunction;
        for (const auto& [name, value] : m_objects.localsOf(frame))
            addRoot(m_objects.is(value, Form::Cell) ? m_objects.memory().word(value + kCellValue) : value,
                    name == "self" ? Self : Local, scope,
                    {m_graph.names[scope.owner].name + "." + name, OwnerKind::Local, scope.owner}, lasts);
    }
    std::vector<Fill> several;
    for (const auto& [function, count] : calls)
        if (count > 1)
            several.push_back({function, count});
    return several;
}

std::vector<Fill> RootFinder::find(const RuntimeState& runtime) {
    std::vector<Node> modules;
    std::vector<Node> classes;
    std::vector<Node> caches;
    std::vector<Node> coroutines;
    for (Node node = 1; node < m_graph.end(); ++node) {
        m_objects.memory().budget().step();
        const Type* type = m_heap.typeOf(node);
        const Form form = type ? type->form : Form::Plain;
        if (form == Form::Type)
            classes.push_back(node);
        else if (form == Form::LruCache)
            caches.push_back(node);
        else if (form == Form::Module)
            modules.push_back(node);
        else if (form == Form::Greenlet || (type && type->coroutine))
            coroutines.push_back(node);
    }
    addModules(modules);
    addClasses(std::move(classes));
    addCaches(caches);
    std::vector<Fill> calls = addLocals(runtime.frames, coroutines);

    m_graph.tiers.resize(kTiers);
    m_graph.tiers[StandardGlobals] = {.reserved = true, .namesSharers = false};
    m_graph.tiers[StandardLocals] = {.namesSharers = false};
    m_graph.tiers[EventLoops] = {.reserved = true, .namesSharers = false};
    for (Named& named : m_named) {
        const Type* type = m_heap.typeOf(named.root.node);
        const int tier = type && type->eventLoop
                             ? EventLoops
                             : (named.standard ? StandardGlobals : ProgramGlobals) + (named.rank >= Local);
        m_graph.tiers[tier].roots.push_back(std::move(named.root));
    }
    return calls;
}

} // namespace

std::vector<Fill> addRoots(Heap& heap, const RuntimeState& runtime) {
    return RootFinder(heap).find(runtime);
}

} // namespace tidemark::python
