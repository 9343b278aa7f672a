#include "model/runtimes/native/program_info.h"

#include "model/runtimes/elf_file.h"
#include "model/symbols/debug_files.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace tidemark::native {
namespace {

/// For all processes together. Listing this much takes about half a second.
constexpr Bytes kMostDebugInfo = 48 * kMiB;
/// A build runs many small programs with much debug information, and their heaps are of no interest.
constexpr Bytes kAlwaysWorthwhile = 4 * kMiB;
constexpr Bytes kWorthOfAByte = 8;

struct SharedInfo {
    std::weak_ptr<DebugInfo> info;
    Bytes cost = 0;
};

/// The workers of a service share one. Null if there is no room for it.
std::shared_ptr<DebugInfo> sharedInfoOf(Descriptor file, Bytes cost, CensusBudget& budget) {
    thread_local std::map<std::tuple<dev_t, ino_t, time_t>, SharedInfo> open;
    std::erase_if(open, [](const auto& each) { return each.second.info.expired(); });
    struct stat facts{};
    fstat(file.number(), &facts);
    SharedInfo& shared = open[{facts.st_dev, facts.st_ino, facts.st_mtime}];
    if (auto known = shared.info.lock())
        return known;
    Bytes inUse = 0;
    for (const auto& [identity, each] : open)
        inUse += each.cost;
    if (cost > std::min(kMostDebugInfo - inUse, budget.room() / 4))
        return {};
    budget.take(cost);
    auto info = std::make_shared<DebugInfo>(std::move(file), [&] { budget.step(); });
    shared = {info, cost};
    return info;
}

} // namespace

void ProgramInfo::readDebugInfo(Module& module, Bytes worthwhile, CensusBudget& budget) const {
    const ElfFile elf(m_image, module.first);
    Descriptor file(fcntl(elf.file().number(), F_DUPFD_CLOEXEC, 3));
    Bytes cost = DebugInfo::costOf(file);
    if (const std::string link = cost == 0 ? elf.section(".gnu_debuglink", 256) : ""; !link.empty()) {
        file = m_image.debugFile({module.first.path, link.substr(0, link.find('\0')), buildIdOf(file)});
        cost = DebugInfo::costOf(file);
    }
    if (cost > 0 && cost <= worthwhile) {
        module.debug = sharedInfoOf(std::move(file), cost, budget);
        module.tooLarge = !module.debug;
    }
    module.unread = cost > worthwhile ? cost : 0;
}

void ProgramInfo::update(const std::map<Address, ModuleData>& modules, CensusBudget& budget) {
    const Bytes worthwhile = kAlwaysWorthwhile + kWorthOfAByte * m_image.sizes().anonymous;
    std::erase_if(m_modules, [&](const auto& known) {
        const auto present = modules.find(known.first);
        return present == modules.end() || present->second.path != known.second.first.path;
    });
    for (const auto& [start, data] : modules) {
        if (data.ranges.empty())
            continue;
        Module& module = m_modules
                             .try_emplace(start, Module{.first = {.start = start, .path = data.path},
                                                        .end = data.ranges.back().end,
                                                        .bias = data.bias,
                                                        .unread = data.isProgram() ? 1 : 0})
                             .first->second;
        if (module.unread > 0 && module.unread <= worthwhile)
            readDebugInfo(module, worthwhile, budget);
    }
}

bool ProgramInfo::hasTypes() const {
    return std::ranges::any_of(m_modules, [](const auto& each) { return each.second.debug != nullptr; });
}

std::vector<std::string> ProgramInfo::skipped() const {
    std::vector<std::string> paths;
    for (const auto& [start, module] : m_modules)
        if (module.tooLarge)
            paths.push_back(module.first.path);
    return paths;
}

ProgramInfo::Module* ProgramInfo::moduleAt(Address address) {
    const auto after = m_modules.upper_bound(address);
    return after != m_modules.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

const Layout* ProgramInfo::globalAt(Address address) {
    const Module* module = moduleAt(address);
    return module && module->debug ? module->debug->globalAt(address - module->bias) : nullptr;
}

const Layout* ProgramInfo::classNamed(std::string_view name) {
    for (const auto& [start, module] : m_modules)
        if (const Layout* layout = module.debug ? module.debug->classNamed(name) : nullptr)
            return layout;
    return nullptr;
}

const std::vector<LocalVariable>* ProgramInfo::localsAt(Address code) {
    const Module* module = moduleAt(code);
    return module && module->debug ? &module->debug->functionAt(code - module->bias).locals : nullptr;
}

Address ProgramInfo::entryOf(Address code) {
    const Module* module = moduleAt(code);
    const Address entry = module && module->debug ? module->debug->functionAt(code - module->bias).entry : 0;
    return entry == 0 ? 0 : entry + module->bias;
}

const FrameRule* ProgramInfo::ruleAt(Address code) {
    Module* module = moduleAt(code);
    if (module && !module->frames)
        module->frames.emplace(ElfFile(m_image, module->first).file());
    return module ? module->frames->ruleAt(code - module->bias) : nullptr;
}

} // namespace tidemark::native
