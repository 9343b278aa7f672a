#include "model/runtimes/go/go.h"

#include "model/core/activity.h"
#include "model/core/runtime_heap.h"
#include "model/core/text.h"
#include "model/runtimes/go/profile_rates.h"
#include "model/runtimes/go/variables.h"
#include "model/system/janitor.h"
#include "model/system/proc.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

namespace tidemark::go {
namespace {

constexpr std::uint64_t kMostBuckets = 200'000;
constexpr std::uint64_t kMostGoroutines = 4'000'000;
constexpr std::uint64_t kDeepestStack = 128;
constexpr Bytes kCostOfAFrame = 256;
/// No program would choose this, so it tells our setting from one of its own.
constexpr std::int64_t kOurProfileRate = 64 * kKiB + 1;
/// The runtime's own tables, and what its heap may be over the collector's goal.
constexpr Bytes kRuntimeOverhead = 8 * kMiB;
constexpr double kOvershoot = 1.25;

class Go : public Runtime {
public:
    Go(const Target& target, FunctionTable table, const Variables& variables)
        : m_pid(target.pid), m_image(target.image), m_janitor(target.janitor), m_table(std::move(table)),
          m_variables(variables), m_memory(Descriptor::openToRead(Proc().path(m_pid, "mem"))) {}

    HeapFigures figures() override;
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    std::int64_t read(Address variable) const {
        std::int64_t value = 0;
        return variable && pread(m_memory.number(), &value, sizeof value, off_t(variable)) == sizeof value ? value : 0;
    }
    void turnProfileOn();
    void addProfile(TargetMemory& memory, std::int64_t rate, HeapReading& reading);
    Address findCreatorField(TargetMemory& memory, Address mainGoroutine);
    void addGoroutines(TargetMemory& memory, HeapReading& reading);

    int m_pid;
    std::shared_ptr<const ProcessImage> m_image;
    Janitor* m_janitor;
    FunctionTable m_table;
    Variables m_variables;
    Descriptor m_memory;
    /// Once we have turned the profile on. Its descriptor dies with the program, even on exec.
    std::unique_ptr<Janitor::Chore> m_profileSwitch;
    ProfileRates m_rates;
    Address m_creatorField = 0;
    Bytes m_marked = 0;
    Bytes m_stackBytes = 0;
    Bytes m_largestHeap = 0;
};

HeapFigures Go::figures() {
    HeapFigures figures;
    const Bytes marked = read(m_variables.heapMarked);
    const Bytes limit = m_variables.heapMarked ? read(m_variables.controller + 8) : 0;
    const auto percent = std::int32_t(read(m_variables.controller));
    const auto status = Proc().status(m_pid);
    if (!m_variables.heapMarked || !status || !status->anonymous || marked < 0 || marked > status->virtualSize)
        return figures;
    if (std::exchange(m_marked, marked) != marked && marked > 0)
        figures.sizes[runtime_heap::kLive] = marked + m_stackBytes;
    if (limit > 0 && limit < INT64_MAX)
        figures.sizes[runtime_heap::kLimit] = limit;

    // The heap's pages cannot be told from others, but the collector never lets them pass its goal by much.
    const Bytes held = *status->anonymous + status->swap.value_or(0);
    const double goal = double(marked + m_stackBytes) * (1 + percent / 100.0) + 4.0 * kMiB * percent / 100;
    m_largestHeap = percent < 0 ? held : std::max(m_largestHeap, Bytes(kOvershoot * goal) + kRuntimeOverhead);
    figures.sizes[runtime_heap::kOutside] = std::max<Bytes>(0, held - m_largestHeap);
    return figures;
}

struct Bucket {
    Address address = 0;
    std::uint64_t size = 0;
    std::uint64_t depth = 0;

    /// Of the four pairs of counts, the first is the sum of past cycles.
    Address counts(std::uint64_t which, std::uint64_t stride) const {
        return address + 48 + 8 * depth + which * stride;
    }
};

/// A bucket is two links, a kind, a hash, the blocks' size, the stack's depth, the stack, and then its counts.
std::vector<Bucket> bucketsFrom(TargetMemory& memory, Address first) {
    constexpr std::uint64_t kOfMemory = 1;
    std::vector<Bucket> buckets;
    for (Address at = first; buckets.size() < kMostBuckets && memory.word(at + 16) == kOfMemory;
         at = memory.word(at + 8))
        buckets.push_back({at, memory.word(at + 32), memory.word(at + 40)});
    return buckets;
}

/// Three cycles take turns: one has been added to the sum and is empty, the next is that of the last collection, and
/// the third has what was allocated since, garbage included. Empty if they cannot be told apart.
std::optional<std::uint64_t> lastCollected(TargetMemory& memory, std::span<const Bucket> buckets,
                                           std::uint64_t stride) {
    std::array<bool, 3> used{};
    for (const Bucket& bucket : buckets)
        for (std::uint64_t cycle = 0; cycle < used.size(); ++cycle)
            used[cycle] |=
                memory.word(bucket.counts(1 + cycle, stride)) + memory.word(bucket.counts(1 + cycle, stride) + 8) > 0;
    if (std::ranges::count(used, false) != 1)
        return {};
    return 1 + std::uint64_t(std::ranges::find(used, false) - used.begin() + 1) % used.size();
}

void Go::turnProfileOn() {
    Descriptor memory(::open(Proc().path(m_pid, "mem").c_str(), O_RDWR | O_CLOEXEC));
    if (!memory)
        return;
    m_profileSwitch = m_janitor->restoreWord(std::move(memory), m_variables.profileRate, kOurProfileRate, 0);
    [[maybe_unused]] const ssize_t written = pwrite(m_profileSwitch->subject().number(), &kOurProfileRate,
                                                    sizeof kOurProfileRate, off_t(m_variables.profileRate));
}

void Go::addProfile(TargetMemory& memory, std::int64_t rate, HeapReading& reading) {
    m_rates.begin(rate);
    if (m_rates.changed())
        reading.notSeen.emplace_back(
            "The rate of Go's heap profile changed during the recording, so a line whose blocks "
            "come and go may hold more than is shown.");
    const std::vector<Bucket> buckets = bucketsFrom(memory, memory.word(m_variables.buckets));
    // Where each pair of counts is followed by the same in bytes, it takes twice the room.
    const bool withBytes = std::ranges::all_of(buckets, [&](const Bucket& each) {
        return memory.word(each.counts(0, 0) + 16) == memory.word(each.counts(0, 0)) * each.size;
    });
    const std::uint64_t stride = withBytes ? 32 : 16;
    const auto last = lastCollected(memory, buckets, stride);
    const auto kept = [&](Address counts) {
        return double(std::int64_t(memory.word(counts) - memory.word(counts + 8)));
    };
    for (const Bucket& bucket : buckets) {
        memory.budget().step();
        const auto size = double(bucket.size);
        const double live = kept(bucket.counts(0, stride)) + (last ? kept(bucket.counts(*last, stride)) : 0);
        double taken = 0;
        for (std::uint64_t which = 0; which < 4; ++which)
            taken += double(memory.word(bucket.counts(which, stride)));
        const double blocks = size > 0 ? m_rates.blocksOf(bucket.address, size, taken, live) : 0;
        if (blocks <= 0)
            continue;
        memory.budget().take(Bytes(std::min(bucket.depth, kDeepestStack)) * kCostOfAFrame);
        LiveStack stack{{}, sampledAmount(blocks * size, blocks, live)};
        for (std::uint64_t i = 0; i < std::min(bucket.depth, kDeepestStack); ++i)
            stack.frames.push_back(m_table.frameAt(memory, memory.word(bucket.address + 48 + 8 * i)));
        reading.stacks->push_back(std::move(stack));
    }
}

/// The field moves between releases, but in the main goroutine it is the one that points into the start-up code.
Address Go::findCreatorField(TargetMemory& memory, Address mainGoroutine) {
    for (Address field = 128; field < 512; field += 8)
        if (const std::string& creator = m_table.frameAt(memory, memory.word(mainGoroutine + field)).function;
            creator == "runtime.rt0_go" || creator == "runtime.newproc")
            return field;
    return 0;
}

void Go::addGoroutines(TargetMemory& memory, HeapReading& reading) {
    constexpr Address kProgramCounter = 64;
    const Address all = memory.word(m_variables.goroutines);
    if (m_creatorField == 0)
        m_creatorField = findCreatorField(memory, memory.word(all));
    if (m_creatorField == 0)
        return;

    std::map<Address, Amount> byCreator;
    std::map<Address, bool> isExit;
    for (std::uint64_t i = 0; i < std::min(memory.word(m_variables.goroutines + 8), kMostGoroutines); ++i) {
        memory.budget().step();
        const Address goroutine = memory.word(all + 8 * i);
        const auto size = Bytes(memory.word(goroutine + 8) - memory.word(goroutine));
        // One that has ended waits to be used again, where it left off.
        const auto [ended, isNew] = isExit.try_emplace(memory.word(goroutine + kProgramCounter));
        if (isNew)
            ended->second = m_table.frameAt(memory, ended->first).function == "runtime.goexit1";
        if (size > 0 && size <= kGiB && !ended->second && memory.word(goroutine + m_creatorField) != 0)
            byCreator[memory.word(goroutine + m_creatorField)] += {size, Amount::kOneBlock};
    }
    m_stackBytes = 0;
    for (const auto& [creator, amount] : byCreator) {
        const SourceFrame& frame = m_table.frameAt(memory, creator);
        const SourceFrame leaf{"goroutine stack", std::string(kStandardLibrary), 0, "runtime", false, true};
        const ObjectType type{
            fmt::format("goroutine started at {} {}:{}", frame.function, baseName(frame.file), frame.line),
            TypeKind::TaskStack};
        reading.census.holdings.push_back(
            {{.type = reading.names.idOf(type), .stack = idOfLiveStack(reading.stacks->size())},
             {amount.bytes, amount.blocks / Amount::kOneBlock}});
        reading.stacks->push_back({.frames = {leaf, frame}, .amount = amount});
        reading.census.hasTypes = true;
        reading.figures.counts[activity::kGoroutines] += amount.blocks / Amount::kOneBlock;
        m_stackBytes += amount.bytes;
    }
}

std::optional<HeapReading> Go::census(Looking looking, CensusBudget& budget) {
    TargetMemory memory(*m_image, budget);
    HeapReading reading{.stacks = std::vector<LiveStack>()};
    if (looking == Looking::Fully && m_variables.profileRate && m_variables.buckets && !m_profileSwitch &&
        read(m_variables.profileRate) == 0)
        turnProfileOn();
    if (const std::int64_t rate = read(m_variables.profileRate); rate > 0)
        addProfile(memory, rate, reading);
    else if (looking == Looking::Fully)
        reading.notSeen.emplace_back("This Go program has no heap profile, so only goroutines have lines.");
    if (m_variables.goroutines)
        addGoroutines(memory, reading);
    if (looking == Looking::Fully)
        reading.notSeen.emplace_back("Go keeps no types or owners for its blocks. The tool goref finds them.");
    return memory.alive() ? std::optional(std::move(reading)) : std::nullopt;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    if (!target.executable())
        return nullptr;
    const ElfFile program(*target.image, *target.executable());
    if (program.section(".go.buildinfo", 1).empty())
        return nullptr;
    CensusBudget budget;
    TargetMemory memory(*target.image, budget);
    auto table = FunctionTable::find(memory, program);
    const Variables variables = table ? variablesOf(memory, *table, program) : Variables();
    if (!variables.heapMarked && !variables.goroutines)
        throw Unsupported(
            "it is a Go program whose heap cannot be found. Tidemark reads Go 1.19 and later, on x86-64.");
    return std::make_unique<Go>(target, std::move(*table), variables);
}

bool builtIt(const Descriptor& file) {
    // The type and the owner of the note with its build id, which lies in the first page.
    constexpr std::string_view kNote("\4\0\0\0Go\0\0", 8);
    return file.read(4096).find(kNote) != std::string::npos;
}

void classFrame(SourceFrame& frame) {
    if (frame.function.starts_with("x_cgo_"))
        frame.whose = FrameClass::Runtime;
    else if (containsAny(frame.file, {"/pkg/mod/"}) || (frame.managed && containsAny(frame.file, {"/vendor/"})))
        frame.whose = FrameClass::Package;
}

} // namespace tidemark::go
