#include "model/runtimes/node/node.h"

#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/protocol/node_sampler.h"
#include "model/runtimes/graph/joined_readings.h"
#include "model/runtimes/node/isolate_census.h"
#include "model/runtimes/node/scopes.h"
#include "model/system/launch.h"

namespace tidemark::node {
namespace {

/// A single torn census is no news.
constexpr int kFailuresWorthTelling = 3;

class NodeJs : public Runtime {
public:
    NodeJs(std::shared_ptr<const ProcessImage> image, std::function<Constants()> constants)
        : m_image(std::move(image)), m_constants(std::move(constants)) {}

    HeapFigures figures() override;
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    void findIsolates(const std::vector<Page>& pages, const ProcessImage::Memory& memory);

    std::shared_ptr<const ProcessImage> m_image;
    std::function<Constants()> m_constants;
    std::optional<Layout> m_layout;
    std::map<Address, IsolateCensus> m_isolates; ///< By their heaps.
    /// Each has a limit of its own. The figures that are set against a limit are of the one that is nearest to it.
    Address m_fullest = 0;
    CostPacer m_pacer;
};

HeapFigures NodeJs::figures() {
    HeapFigures figures;
    m_pacer.ifDue([&] {
        CensusBudget budget;
        const auto memory = m_image->openMemory();
        const std::vector<Page> pages = pagesIn(m_image->mappings(), *memory, budget);
        Bytes resident = 0;
        for (const Page& page : pages)
            resident += page.resident;
        if (resident == 0)
            return;
        const ProcessImage::Sizes sizes = m_image->sizes();
        // The buffers that are live are counted, and the others wait for a collection as the heap's own garbage does.
        Bytes outside = sizes.anonymous + sizes.swapped - resident;
        for (const auto& [heap, census] : m_isolates)
            outside -= census.isolate().exists(*memory) ? census.isolate().bytesOfBuffers(*memory) : 0;
        figures.sizes = {{runtime_heap::kResident, resident}, {runtime_heap::kOutside, std::max<Bytes>(0, outside)}};
        if (const Bytes used = allocatedIn(pages, m_fullest))
            figures.sizes[runtime_heap::kUsed] = used;
    });
    return figures;
}

void NodeJs::findIsolates(const std::vector<Page>& pages, const ProcessImage::Memory& memory) {
    std::set<Address> heaps;
    for (const Page& page : pages)
        if (page.isOld())
            heaps.insert(page.heap);
    std::erase_if(m_isolates, [&](const auto& each) {
        return !heaps.contains(each.first) || !each.second.isolate().exists(memory);
    });
    for (const Address heap : heaps)
        if (const auto isolate = m_isolates.contains(heap) ? std::nullopt : Isolate::ofHeap(heap, memory))
            m_isolates.emplace(heap, *isolate);
}

std::optional<HeapReading> NodeJs::census(Looking looking, CensusBudget& budget) {
    if (looking == Looking::No)
        return {};
    if (!m_layout)
        m_layout.emplace(m_constants());
    const auto memory = m_image->openMemory();
    findIsolates(pagesIn(m_image->mappings(), *memory, budget), *memory);
    if (m_isolates.empty()) {
        // A Node.js that has only just started has none yet.
        constexpr Bytes kSurelyStarted = 32 * kMiB;
        if (m_image->sizes().anonymous > kSurelyStarted)
            throw Error("its heap is not laid out as those of Node.js 18 to 26 are");
        return {};
    }

    HeapReading whole;
    double highestShare = -1;
    for (auto& [heap, census] : m_isolates) {
        std::optional<HeapReading> part = census.take(*m_layout, *m_image, budget);
        if (!part && !census.isolate().exists(*memory))
            continue;
        if (!part && census.failures() >= kFailuresWorthTelling)
            throw Error("V8 kept moving its objects while they were read");
        if (!part)
            return {};
        const Bytes live = part->figures.sizes.extract(runtime_heap::kLive).mapped();
        const std::optional<Bytes> limit = census.isolate().limit(*memory);
        if (const double share = limit ? double(live) / double(*limit) : 0; share > highestShare) {
            highestShare = share;
            m_fullest = heap;
            whole.figures.sizes[runtime_heap::kLive] = live;
            if (limit)
                whole.figures.sizes[runtime_heap::kLimit] = *limit;
        }
        addReading(whole, std::move(*part));
    }
    return highestShare < 0 ? std::nullopt : std::optional(std::move(whole));
}

bool isNodeJs(std::string_view program) {
    if (!program.starts_with("node"))
        return false;
    program.remove_prefix(program.starts_with("nodejs") ? 6 : 4);
    return program.find_first_not_of("-.0123456789") == std::string_view::npos;
}

/// Each application has given it a name of its own, but they all come with these.
bool isElectron(const Target& target) {
    const std::string folder = target.program.substr(0, target.program.rfind('/'));
    return baseName(target.program) == "electron" ||
           (target.module("libffmpeg.so") && target.image->fileAt(folder + "/LICENSES.chromium.html"));
}

} // namespace

std::unique_ptr<Runtime> openWith(std::shared_ptr<const ProcessImage> image, std::function<Constants()> constants) {
    return std::make_unique<NodeJs>(std::move(image), std::move(constants));
}

std::unique_ptr<Runtime> open(const Target& target) {
    const Mapping* library = target.module("libnode.so");
    const Mapping* file = library ? library : target.executable();
    if (!file || (!library && !isNodeJs(baseName(target.program)) && !isElectron(target)))
        return nullptr;
    return openWith(target.image,
                    [image = target.image, first = *file] { return constantsIn(ElfFile(*image, first)); });
}

void prepareLaunch(std::map<std::string, std::string>& environment, const std::vector<std::string>& command,
                   const std::string& mailbox) {
    const std::string script = besideThisProgram("../lib/tidemark/node/sampler.cjs");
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
    else if (frame.managed && !packageOf(frame.file).empty())
        frame.whose = FrameClass::Package;
}

} // namespace tidemark::node
