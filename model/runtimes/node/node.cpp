#include "model/runtimes/node/node.h"

#include "model/core/activity.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/protocol/node_reporter.h"
#include "model/system/launch.h"
#include "model/system/proc.h"
#include "model/system/target_files.h"

#include <filesystem>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <set>

namespace tidemark::node {
namespace {

using Json = nlohmann::json;

constexpr Address kV8Page = 256 * kKiB;
constexpr Address kMallocHeap = 64 * kMiB;
constexpr Bytes kLargestReport = 32 * kMiB;
/// What a report takes once it is parsed, for each of its bytes.
constexpr Bytes kCostOfAByte = 16;
/// The script reports twice a second, unless the program is busy.
constexpr Time kLongestSilence = 5s;

SourceFrame frameOf(const Json& frame) {
    std::string file = frame.at(1);
    if (file.starts_with("file://"))
        file.erase(0, file.find('/') + 2);
    std::string package = std::filesystem::path(file).stem();
    if (const std::size_t at = file.rfind("/node_modules/"); at != std::string::npos) {
        package = file.substr(at + std::string_view("/node_modules/").size());
        package.erase(
            std::min(package.size(), package.find('/', package.starts_with('@') ? package.find('/') + 1 : 0)));
    } else if (!file.starts_with('/') || file.ends_with("/node-reporter.cjs")) {
        package = "node";
        file.insert(0, kStandardLibrary);
    }
    const std::string name = frame.at(0);
    return {name.empty() ? "(anonymous)" : name, file, frame.at(2), package, false, true};
}

class NodeJs : public Runtime {
public:
    explicit NodeJs(const Target& target) : m_pid(target.pid), m_image(target.image), m_mailbox(target.mailbox) {}

    HeapFigures figures() override;
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    std::vector<std::filesystem::path> reports(std::string_view ending) const;
    Json read(const std::filesystem::path& report) const {
        return Json::parse(TargetFiles(m_pid).open(report, kLargestReport).read(), nullptr, false);
    }

    int m_pid;
    std::shared_ptr<const ProcessImage> m_image;
    std::string m_mailbox;
    Time m_opened = monotonicNow();
    CostPacer m_pacer;
    std::set<std::string> m_obstacles; ///< Why threads have no stacks now, in the script's words.
    std::int64_t m_collections = 0;
    std::filesystem::file_time_type m_stacksWritten = std::filesystem::file_time_type::min();
};

/// One for each thread that still reports. A worker that has ended falls silent while the main thread goes on.
std::vector<std::filesystem::path> NodeJs::reports(std::string_view ending) const {
    const std::string prefix = fmt::format("{}-", m_pid);
    std::error_code missing;
    const auto latest = std::filesystem::last_write_time(fmt::format("{}/{}0.figures", m_mailbox, prefix), missing);
    std::vector<std::filesystem::path> found;
    for (const auto& entry : std::filesystem::directory_iterator(missing ? "" : m_mailbox, missing))
        if (entry.path().filename().string().starts_with(prefix) && entry.path().extension() == ".figures" &&
            entry.last_write_time(missing) > latest - 30s)
            found.push_back(std::filesystem::path(entry).replace_extension(ending));
    return found;
}

HeapFigures NodeJs::figures() {
    HeapFigures figures;
    m_pacer.ifDue([&] {
        Bytes heap = 0;
        Bytes outside = 0;
        // Of the others who map without reserving, glibc aligns its heaps far more coarsely.
        for (const Region& region : m_image->regions())
            (region.anonymous && region.unreserved && region.start % kV8Page == 0 && region.start % kMallocHeap != 0
                 ? heap
                 : outside) += region.held;
        if (heap > 0)
            figures.sizes = {{runtime_heap::kResident, heap}, {runtime_heap::kOutside, outside}};
    });
    std::int64_t collections = 0;
    m_obstacles.clear();
    for (const auto& path : reports(".figures")) {
        const Json report = read(path);
        if (!report.is_object())
            return {};
        for (const char* name :
             {runtime_heap::kLive, runtime_heap::kUsed, runtime_heap::kBuffers, runtime_heap::kLimit})
            figures.sizes[name] += std::clamp<Bytes>(report.value(name, Bytes(0)), 0, Bytes(1) << 50);
        if (const std::string obstacle = report.value("obstacle", ""); !obstacle.empty())
            m_obstacles.insert(shortened(printable(obstacle), 200));
        figures.counts[activity::kCollections] = collections += report.value("collections", 0);
    }
    if (std::exchange(m_collections, collections) == collections || collections == 0)
        figures.sizes.erase(runtime_heap::kLive);
    return figures;
}

std::optional<HeapReading> NodeJs::census(Looking looking, CensusBudget& budget) {
    if (looking != Looking::Fully)
        return {};
    if (m_mailbox.empty())
        return HeapReading{.notSeen = {"Node.js gives its live heap and its stacks only when Tidemark starts it: use "
                                       "tidemark run --objects."}};
    const auto paths = reports(".stacks");
    if (paths.empty() && monotonicNow() - m_opened > kLongestSilence)
        return HeapReading{.notSeen = {"A Node.js process gave neither its live heap nor its stacks. It may never have "
                                       "returned to its event loop, or could not safely be given Tidemark's script: "
                                       "runtimes.md in the manual says when."}};
    const auto before = m_stacksWritten;
    std::error_code missing;
    for (const auto& path : paths)
        m_stacksWritten = std::max(m_stacksWritten, std::filesystem::last_write_time(path, missing));
    HeapReading reading;
    for (const std::string& obstacle : m_obstacles)
        reading.notSeen.push_back(fmt::format("JavaScript's stacks were not read while {}.", obstacle));
    if (m_stacksWritten == before)
        return reading.notSeen.empty() ? std::nullopt : std::optional(reading);
    reading.stacks.emplace();
    reading.notSeen.emplace_back(
        "Node.js gives types and owners only in a heap snapshot, which stops the program and can "
        "double its memory. Take one with --heapsnapshot-signal, and open it in Chrome.");
    for (const auto& path : paths) {
        budget.check();
        if (const auto size = std::filesystem::file_size(path, missing); !missing)
            budget.take(kCostOfAByte * Bytes(size));
        const Json report = read(path);
        for (const Json& stack : report.is_array() ? report : Json::array()) {
            const double samples = stack.at("samples");
            const double blocks = stack.at("blocks");
            // V8 does not say how many objects a sample stands for.
            Amount amount = sampledAmount(stack.at("bytes"), blocks > 0 ? blocks : INFINITY, samples);
            amount.blocks = blocks > 0 ? amount.blocks : 0;
            LiveStack& live = reading.stacks->emplace_back(LiveStack{{}, amount});
            for (const Json& frame : stack.at("frames"))
                live.frames.push_back(frameOf(frame));
        }
    }
    return reading;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    const std::string_view name = baseName(target.program);
    return name == "node" || name == "nodejs" || target.module("libnode.so") ? std::make_unique<NodeJs>(target)
                                                                             : nullptr;
}

void prepareLaunch(std::map<std::string, std::string>& environment, const std::vector<std::string>& command,
                   const std::string& mailbox) {
    const std::string script = besideThisProgram("../lib/tidemark/node-reporter.cjs");
    environment[protocol::node::kScriptVariable] = script;
    environment[protocol::node::kFolderVariable] = mailbox;
    std::vector<const char*> arguments(command.size() + 1);
    std::ranges::transform(command, arguments.begin(), &std::string::c_str);
    if (char options[protocol::node::kLongestOptions];
        protocol::node::optionsWithScript(arguments.data(), script.c_str(), mailbox.c_str(), options))
        environment[protocol::node::kOptionsVariable] = options;
}

void classFrame(SourceFrame& frame) {
    if (!frame.managed && (frame.library == "node" || startsWithAny(frame.library, {"nodejs", "libnode"})))
        frame.whose = FrameClass::Runtime;
    else if (frame.managed && containsAny(frame.file, {"/node_modules/"}))
        frame.whose = FrameClass::Package;
}

} // namespace tidemark::node
