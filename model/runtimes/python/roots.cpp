#include "model/runtimes/python/roots.h"

#include "model/core/objects.h"
#include "model/core/text.h"
#include "model/runtimes/python/containers.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace tidemark::python {
namespace {

class RootFinder {
public:
    RootFinder(Objects& objects, const ObjectGraph& graph) : m_objects(objects), m_graph(graph) {}

    Roots find(const RuntimeState& runtime);

private:
    struct Module {
        Node node = 0;
        std::string name;
        std::string file;
    };

    const Type& typeOf(Node node) const { return m_objects.types()[m_graph.types[node]]; }
    static bool isMain(const std::string& module) { return module == "__main__" || module == "__mp_main__"; }
    std::string moduleName(const std::string& name) const {
        return isMain(name) ? m_script : name.empty() ? "(no module)" : name;
    }

    void addRoot(Address object, Root::Rank rank, const std::string& module, const std::string& name);
    void addNamespace(Node node, const std::string& module, const std::string& name, Root::Rank rank);
    void sortByEndOfImport(std::vector<Module>& modules);
    void addModules(const std::vector<Node>& nodes);
    void addCache(Node node);
    void addLocals(const std::vector<Address>& running, const std::vector<Node>& coroutines);

    Objects& m_objects;
    const ObjectGraph& m_graph;
    std::string m_script = "__main__";
    std::set<std::string> m_standardModules;
    std::vector<Node> m_found;
    Roots m_roots;
};

void RootFinder::addRoot(Address object, Root::Rank rank, const std::string& module, const std::string& name) {
    const Node node = nodeAt(m_objects, object);
    if (node == 0)
        return;
    const Root fresh{rank, moduleName(module), m_standardModules.contains(module)};
    const auto [entry, isNew] = m_roots.named.try_emplace(node, fresh);
    Root& root = entry->second;
    if (isNew)
        m_found.push_back(node);
    const bool locals = rank >= Root::Local && root.rank >= Root::Local;
    if (locals ? std::tie(fresh.standard, rank) < std::tie(root.standard, root.rank) : rank < root.rank)
        root = fresh;
    // An argument is only a second name for what a caller holds.
    if (rank > root.rank || (!root.names.empty() && (rank >= Root::Local || rank == Root::Definition)))
        return;
    root.names.push_back(moduleName(module) + name);
    if (root.original.empty() || (root.standard && !fresh.standard))
        root.original = root.names.back();
    root.standard &= fresh.standard;
    if (root.holder != fresh.holder)
        root.holder = objects::owner::kShared;
}

void RootFinder::addNamespace(Node node, const std::string& module, const std::string& name, Root::Rank rank) {
    const Address object = m_graph.addresses[node];
    addRoot(object, Root::Definition, module, name);
    addRoot(m_objects.dictOf(object, typeOf(node)), Root::Definition, module, name);
    for (const Attribute& attribute : m_objects.attributesOf(object, typeOf(node)))
        addRoot(attribute.value, rank, module, name + "." + attribute.name);
}

/// A module moves to the end of sys.modules once its import is done. The main script comes last of all.
void RootFinder::sortByEndOfImport(std::vector<Module>& modules) {
    const auto sys = std::ranges::find(modules, "sys", &Module::name);
    if (sys == modules.end())
        return;
    const Address imported =
        m_objects.itemOf(m_objects.dictOf(m_graph.addresses[sys->node], typeOf(sys->node)), "modules");
    std::unordered_map<Address, std::size_t> places;
    for (const auto& [name, module] : m_objects.itemsOf(imported))
        places.try_emplace(module, places.size());
    std::ranges::stable_sort(modules, {}, [&](const Module& module) {
        const auto place = places.find(m_graph.addresses[module.node]);
        return isMain(module.name) || place == places.end() ? places.size() : place->second;
    });
}

void RootFinder::addModules(const std::vector<Node>& nodes) {
    std::vector<Module> modules;
    std::string library;
    for (const Node node : nodes) {
        const Address dict = m_objects.dictOf(m_graph.addresses[node], typeOf(node));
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
        addNamespace(module.node, module.name, "", Root::Global);
}

void RootFinder::addCache(Node node) {
    const Address cache = m_graph.addresses[node];
    const Address dict = m_objects.dictOf(cache, typeOf(node));
    const std::string module = m_objects.text(m_objects.itemOf(dict, "__module__"));
    const std::string name = "." + m_objects.text(m_objects.itemOf(dict, "__qualname__")) + objects::owner::kCache;
    addRoot(cache, Root::Definition, module, name);

    if (const auto fill = fillOf(m_objects, cache, Form::LruCache);
        fill && fill->capacity > 0 && fill->length == fill->capacity)
        m_roots.fullCaches.push_back(moduleName(module) + name);
}

/// The first name wins, so those that last come first, whichever task happens to be running.
void RootFinder::addLocals(const std::vector<Address>& running, const std::vector<Node>& coroutines) {
    std::map<Address, Objects::Name> names; // By code object.
    const auto nameOf = [&](Address frame) -> const Objects::Name& {
        const auto [entry, isNew] = names.try_emplace(m_objects.memory().word(frame + m_objects.layout().frameCode));
        return isNew ? entry->second = m_objects.nameOfFrame(frame) : entry->second;
    };
    std::vector<Address> frames;
    for (const Node node : coroutines)
        if (typeOf(node).form == Form::Greenlet)
            std::ranges::copy(m_objects.framesOfGreenlet(m_graph.addresses[node]), std::back_inserter(frames));
        else if (const Address frame = m_objects.frameOf(m_graph.addresses[node]))
            frames.push_back(frame);
    const auto inTask = std::ranges::find_first_of(running, frames);
    std::ranges::stable_sort(frames, {}, [&](Address frame) -> const std::string& { return nameOf(frame).qualified; });
    frames.insert(frames.begin(), running.begin(), inTask);
    frames.insert(frames.end(), inTask, running.end());
    for (const Address frame : frames) {
        const auto& [module, function] = nameOf(frame);
        ++m_roots.calls[fmt::format("{}.{}()", moduleName(module), function)];
        for (const Attribute& local : m_objects.localsOf(frame))
            addRoot(local.value, local.name == "self" ? Root::Self : Root::Local, module,
                    fmt::format(".{}().{}", function, local.name));
    }
}

Roots RootFinder::find(const RuntimeState& runtime) {
    std::vector<Node> modules;
    std::vector<Node> definitions;
    std::vector<Node> coroutines;
    for (Node node = 1; node < m_graph.addresses.size(); ++node) {
        m_objects.memory().budget().step();
        const Type& type = typeOf(node);
        if (type.form == Form::Type || type.form == Form::LruCache)
            definitions.push_back(node);
        else if (type.form == Form::Module)
            modules.push_back(node);
        else if (type.coroutine || type.form == Form::Greenlet)
            coroutines.push_back(node);
    }
    addModules(modules);
    for (const Node node : definitions) {
        if (typeOf(node).form == Form::LruCache) {
            addCache(node);
            continue;
        }
        const auto [module, name] = m_objects.nameOfType(m_graph.addresses[node]);
        addNamespace(node, module, "." + name, Root::ClassAttribute);
    }
    addLocals(runtime.frames, coroutines);
    for (const Node node : m_found) {
        const Root& root = m_roots.named[node];
        m_roots.tiers[(root.standard ? Roots::StandardGlobals : Roots::ProgramGlobals) + (root.rank >= Root::Local)]
            .push_back(node);
    }
    return std::move(m_roots);
}

} // namespace

Roots rootsOf(Objects& objects, const ObjectGraph& graph, const RuntimeState& runtime) {
    return RootFinder(objects, graph).find(runtime);
}

} // namespace tidemark::python
