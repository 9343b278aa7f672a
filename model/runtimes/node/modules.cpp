#include "model/runtimes/node/modules.h"

#include "model/core/text.h"
#include "model/runtimes/node/scopes.h"

#include <filesystem>

namespace tidemark::node {
namespace {

constexpr int kMostNestedScopes = 64;
constexpr std::size_t kFieldsOfAModule = 12;

/// The last of its folders and its stem, without those that every project has.
std::string endOfPath(std::filesystem::path path, int parts) {
    std::string name;
    for (path.replace_extension(); parts > 0 && path.has_filename(); path = path.parent_path()) {
        const std::string part = path.filename();
        if (part == "index" || part == "lib" || part == "dist" || part == "src" || part == "build" || part == "cjs")
            continue;
        name.insert(0, name.empty() ? part : part + "/");
        --parts;
    }
    return name;
}

ModuleName nameOfFile(const std::string& file, int parts) {
    if (isBuiltIn(file))
        return {file.starts_with("node:") ? file : "tidemark", ModuleName::BuiltIn};
    const std::string package = packageOf(file);
    if (package.empty()) {
        const std::string name = endOfPath(file, parts);
        return {name.empty() ? "index" : name, ModuleName::Own};
    }
    const std::size_t within = file.rfind("/" + package + "/");
    const std::string rest =
        within == std::string::npos ? "" : endOfPath(file.substr(within + package.size() + 2), parts);
    return {rest.empty() || rest == package ? package : package + "/" + rest, ModuleName::Package};
}

} // namespace

Value scriptOfModule(Objects& objects, Value module) {
    // It has its definition, its function or its suspended call, by how far it has got.
    for (std::size_t place = 1; place < kFieldsOfAModule; ++place) {
        const Value code = objects.field(module, place);
        const Value ofCall = isObject(objects.roleOf(code)) ? objects.field(code, 3) : 0;
        for (const Definition& definition :
             {definitionOf(objects, code), definitionOfFunction(objects, code), definitionOfFunction(objects, ofCall)})
            if (definition.script != 0)
                return definition.script;
    }
    return 0;
}

/// Files that would have the same name get their folder too.
void Modules::nameFiles(const std::vector<std::string>& files) {
    for (const std::string& file : files)
        if (!file.empty() && !m_files.contains(file))
            m_files.emplace(file, nameOfFile(file, 1));
    std::map<std::string, int> uses;
    for (const auto& [file, module] : m_files)
        ++uses[module.name];
    for (auto& [file, module] : m_files)
        if (uses[module.name] > 1)
            module = nameOfFile(file, 2);
}

Modules::Modules(Objects& objects, const Landmarks& landmarks, CensusBudget& budget) : m_objects(objects) {
    std::vector<std::string> files;
    for (const Value script : landmarks.scripts) {
        budget.step();
        files.push_back(fileOf(objects, script));
    }
    nameFiles(files);
    for (std::size_t i = 0; i < files.size(); ++i)
        m_scripts.emplace(landmarks.scripts[i]).first = ofFile(files[i]);

    landmarks.closures.forEach([&](Value shared, const Landmarks::OneOf& closures) {
        budget.step();
        const ModuleName* module = ofScript(objects.field(shared, objects.layout().definitionScript));
        Value context = objects.field(closures.first, objects.layout().functionContext);
        for (int depth = 0; module && depth < kMostNestedScopes; ++depth, context = outerOf(objects, context)) {
            const Role role = objects.roleOf(context);
            if (!isContext(role) || role == Role::NativeContext || !isPointer(scopeOf(objects, context)))
                break;
            const auto [known, isNew] = m_scopes.emplace(scopeOf(objects, context));
            if (!isNew)
                break;
            known = module;
        }
    });
}

const ModuleName* Modules::ofFile(const std::string& file) const {
    const auto found = m_files.find(file);
    return found == m_files.end() ? nullptr : &found->second;
}

const ModuleName* Modules::ofScript(Value script) {
    const auto* found = m_scripts.find(script);
    return found ? *found : nullptr;
}

const ModuleName* Modules::ofContext(Value context) {
    const auto* found = m_scopes.find(scopeOf(m_objects, context));
    return found ? *found : nullptr;
}

} // namespace tidemark::node
