#include "model/runtimes/python/roots.h"

#include "model/core/text.h"
#include "model/runtimes/python/open_calls.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace tidemark::python {
namespace {

/// A function with more calls at once serves requests, and its locals are not followed from census to census.
constexpr std::int64_t kMostLastingCalls = 64;
/// Each is a tier, which may cost a pass over the graph.
constexpr int kMostDepths = 24;

bool isMain(const std::string& module) {
    return module == "__main__" || module == "__mp_main__";
}

class RootFinder {
public:
    explicit RootFinder(Heap& heap) : m_heap(heap), m_objects(heap.objects), m_graph(heap.graph) {}

    std::vector<Fill> find(std::span<const CallStack> stacks, LastingLocals& lasting);

private:
    /// Of several names, those of the first rank count.
    enum Rank { Definition, Global, ClassAttribute, Local };
    /// Of the program's locals, an earlier one takes what it reaches. One that comes and goes would otherwise take an
    /// object from its lasting name whenever a census met it, and so would an argument from its caller.
    struct Precedence {
        bool passes = false;
        int firstSeen = 0; ///< Of its function.
        bool besideMainThread = false;
        int depth = 0;
        bool isSelf = false;

        auto operator<=>(const Precedence&) const = default;
    };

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
        Precedence precedence;
    };
    struct Module {
        Node node = 0;
        std::string name;
        std::string file;
    };

    const Type& typeOf(Node node) const { return *m_heap.typeOf(node); }
    std::string moduleName(const std::string& name) const {
        return isMain(name) ? m_script : name.empty() ? "(no module)" : name;
    }

    bool isOwn(const Objects::Name& function) const {
        return !m_standardModules.contains(function.module) && function.qualified != "<module>";
    }

    Scope scopeOf(const std::string& module);
    Scope scopeOf(const std::string& module, const std::string& name, OwnerKind kind);
    /// Null unless this is its best name so far.
    Named* addRoot(Address object, Rank rank, const Scope& scope, Owner owner, Precedence precedence);
    void addRoot(Address object, Rank rank, const Scope& scope, Owner owner) {
        addRoot(object, rank, scope, std::move(owner), {});
    }
    void addNamespace(Node node, const Scope& scope, Rank rank);
    void addClasses(std::vector<Node> classes);
    void sortByEndOfImport(std::vector<Module>& modules);
    void addModules(const std::vector<Node>& nodes);
    void addCaches(const std::vector<Node>& caches);
    std::vector<Attribute> localsOf(const OpenCall& call);
    std::vector<Fill> addLocals(std::span<const OpenCall> calls, LastingLocals& lasting);
    void addTiers();

    Heap& m_heap;
    Objects& m_objects;
    ObjectGraph& m_graph;
    std::string m_script = "__main__";
    std::set<std::string> m_standardModules;
    std::set<std::string> m_packageModules;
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
RootFinder::Named* RootFinder::addRoot(Address object, Rank rank, const Scope& scope, Owner owner,
                                       Precedence precedence) {
    const Node node = m_heap.index->find(object);
    if (node == 0)
        return nullptr;
    const auto [place, isNew] = m_places.emplace(node);
    if (isNew) {
        place = m_named.size();
        m_named.emplace_back();
    }
    Named& known = m_named[place];
    if (!isNew && std::tie(rank, scope.standard, precedence) >= std::tie(known.rank, known.standard, known.precedence))
        return nullptr;
    // Only the program's own names are worth listing among sharers.
    const bool shares = !scope.standard && rank != Definition;
    known = {{node, std::move(owner), scope.module, shares}, rank, scope.standard, precedence};
    return &known;
}

void RootFinder::addNamespace(Node node, const Scope& scope, Rank rank) {
    const Address object = m_graph.address(node);
    const Owner itself = m_graph.names[scope.owner];
    addRoot(object, Definition, scope, itself);
    addRoot(m_objects.dictOf(object, typeOf(node)), Definition, scope, itself);
    const std::vector<Attribute> attributes = m_objects.attributesOf(object, typeOf(node));
    const bool ofIPython = rank == Global && isIPythons(attributes);
    for (const auto& [name, value] : attributes) {
        // A result that the user has a name for goes by that.
        if (ofIPython && isOutputHistory(name))
            addRoot(value, ClassAttribute, scope, owners::kOutputHistory);
        else
            addRoot(value, rank, scope, {itself.name + "." + name, OwnerKind::Global, scope.owner});
    }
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
            m_script = nameOfModule(m_objects, dict);
        if (name == "os")
            library = file.substr(0, file.rfind('/') + 1);
    }
    for (const auto& [node, name, file] : modules) {
        if (file.find("-packages/") != std::string::npos)
            m_packageModules.insert(name);
        else if (!isMain(name) && (file.empty() || (!library.empty() && file.starts_with(library))))
            m_standardModules.insert(name);
    }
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

std::vector<Attribute> RootFinder::localsOf(const OpenCall& call) {
    m_objects.memory().budget().step();
    return call.running ? call.running->locals : callAt(m_objects, call.frame).locals;
}

std::vector<Fill> RootFinder::addLocals(std::span<const OpenCall> calls, LastingLocals& lasting) {
    const auto scopeOfFunction = [&](const Objects::Name& function) {
        return scopeOf(function.module, function.qualified + "()", OwnerKind::Function);
    };
    const auto scopeOfCall = [&](const OpenCall& call) { return scopeOfFunction(*call.function); };
    LastingLocals::Bindings bindings;
    for (const OpenCall& call : calls) {
        if (call.calls > kMostLastingCalls || m_standardModules.contains(call.function->module))
            continue;
        const std::string function = m_graph.names[scopeOfCall(call).owner].name;
        bindings[function];
        for (const auto& [variable, value] : localsOf(call))
            if (value != 0)
                bindings[fmt::format("{}.{}", function, variable)].insert(value);
    }
    lasting.see(bindings);

    std::map<OwnerId, std::int64_t> counts;
    for (const OpenCall& call : calls) {
        const Scope scope = scopeOfCall(call);
        ++counts[scope.owner];
        const std::string function = m_graph.names[scope.owner].name;
        const bool isAlone = isOwn(*call.function) && call.calls == 1;
        const bool isOutermost = call.depth == 0 || call.task != 0;
        const bool isUsers = !m_packageModules.contains(call.function->module);
        // What a package holds for the moment of one call is nothing that its user could look for.
        const bool isPassing = !isUsers && call.caller && lasting.isNewCall(function);
        for (const auto& [variable, value] : localsOf(call)) {
            const std::string name = fmt::format("{}.{}", function, variable);
            Precedence precedence{.passes = lasting.passes(name),
                                  .besideMainThread = !call.ofMainThread,
                                  .depth = std::min(call.depth, kMostDepths),
                                  .isSelf = variable == "self"};
            if (!precedence.passes)
                precedence.firstSeen = lasting.firstSeen(function);
            if (isPassing) {
                const Scope caller = scopeOfFunction(*call.caller);
                const Owner temporaries{m_graph.names[caller.owner].name + ".(temporaries)", OwnerKind::Local,
                                        caller.owner};
                addRoot(value, Local, caller, temporaries, {.passes = true, .depth = kMostDepths});
            } else if (Named* named = addRoot(value, Local, scope, {name, OwnerKind::Local, scope.owner}, precedence)) {
                named->root.lasts = isAlone && !precedence.passes && (isOutermost || (isUsers && !precedence.isSelf));
                named->root.within = call.task;
            }
        }
    }
    std::vector<Fill> several;
    for (const auto& [function, count] : counts)
        if (count > 1)
            several.push_back({function, count});
    return several;
}

/// The standard library comes last, or its registries of threads and tasks would own all that runs. So would any future
/// through its event loop, which therefore belongs to nobody else.
void RootFinder::addTiers() {
    RootTier globals;
    std::map<Precedence, RootTier> locals;
    RootTier standardGlobals{.reserved = true, .namesSharers = false};
    RootTier standardLocals{.namesSharers = false};
    RootTier eventLoops{.reserved = true, .namesSharers = false};
    for (Named& named : m_named) {
        const Type* type = m_heap.typeOf(named.root.node);
        if (type && type->eventLoop)
            eventLoops.roots.push_back(std::move(named.root));
        else if (named.standard)
            (named.rank == Local ? standardLocals : standardGlobals).roots.push_back(std::move(named.root));
        else
            (named.rank == Local ? locals[named.precedence] : globals).roots.push_back(std::move(named.root));
    }
    m_graph.tiers.push_back(std::move(globals));
    for (auto& [precedence, tier] : locals)
        m_graph.tiers.push_back(std::move(tier));
    for (RootTier* tier : {&standardGlobals, &standardLocals, &eventLoops})
        m_graph.tiers.push_back(std::move(*tier));
}

std::vector<Fill> RootFinder::find(std::span<const CallStack> stacks, LastingLocals& lasting) {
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
    const OpenCalls open(m_heap, stacks, coroutines, [this](const Objects::Name& name) { return isOwn(name); });
    std::vector<Fill> calls = addLocals(open.all(), lasting);
    addTiers();
    return calls;
}

} // namespace

std::string nameOfModule(Objects& objects, Address globals) {
    const std::string name = objects.text(objects.itemOf(globals, "__name__"));
    const std::string file = objects.text(objects.itemOf(globals, "__file__"));
    return isMain(name) && file.ends_with(".py") ? std::string(baseName(file.substr(0, file.size() - 3))) : name;
}

bool isIPythons(std::span<const Attribute> globals) {
    return std::ranges::count(globals, "_oh", &Attribute::name) > 0 &&
           std::ranges::count(globals, "_ih", &Attribute::name) > 0;
}

bool isOutputHistory(const std::string& name) {
    return name == "Out" || name == "_oh" ||
           (name.starts_with('_') && name.find_first_not_of("_0123456789") == std::string::npos);
}

bool isIPythonsOwn(const std::string& name) {
    return name == "get_ipython" || name == "exit" || name == "quit";
}

std::vector<Fill> addRoots(Heap& heap, std::span<const CallStack> stacks, LastingLocals& lasting) {
    return RootFinder(heap).find(stacks, lasting);
}

} // namespace tidemark::python
