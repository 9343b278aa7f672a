#include "model/runtimes/jvm/jvm.h"

#include "model/core/activity.h"
#include "model/core/error.h"
#include "model/core/runtime_heap.h"
#include "model/core/series.h"
#include "model/core/text.h"
#include "model/runtimes/jvm/commands.h"
#include "model/runtimes/jvm/objects.h"
#include "model/system/clock.h"

#include <fmt/format.h>
#include <unistd.h>

namespace tidemark::jvm {
namespace {

/// A histogram counts garbage too, so it is taken just after a collection, or while there is less than this.
constexpr Bytes kLittleGarbage = 8 * kMiB;
constexpr Bytes kLargestRecording = 64 * kMiB;
/// A flight recording ends by itself after this long, in case we are killed. Another takes over half way.
constexpr Time kFlightLength = 20min;

constexpr Time kLongestStart = 15s;
constexpr int kMostFlightTries = 8;
constexpr const char* kFlightSettings = R"(<?xml version="1.0" encoding="UTF-8"?>
<configuration version="2.0">
<event name="jdk.OldObjectSample"><setting name="enabled">true</setting><setting name="stackTrace">true</setting>
<setting name="cutoff">0 ns</setting></event>
<event name="jdk.ThreadStart"><setting name="enabled">true</setting><setting name="stackTrace">true</setting></event>
<event name="jdk.DirectBufferStatistics"><setting name="enabled">true</setting>
<setting name="period">endChunk</setting></event>
</configuration>
)";

/// The JVM has it mapped, which gives its path whatever the user's name is inside a container.
Descriptor countersFileOf(int pid) {
    const std::string maps = Proc().read(pid, "maps");
    const std::string ending = fmt::format("/{}", Proc().status(pid).value_or(ProcStatus{}).innerPid);
    for (const std::string_view line : split(maps, '\n'))
        if (line.find("/hsperfdata_") != std::string_view::npos && line.ends_with(ending))
            return TargetFiles(pid).open(std::string(line.substr(line.find('/'))), kMiB);
    return {};
}

/// The heap is one reservation of its greatest size, which the kernel lists in pieces.
std::optional<Bytes> heldInHeap(const std::vector<Region>& regions, Bytes size) {
    for (auto first = regions.begin(); first != regions.end(); ++first) {
        Bytes held = 0;
        Address end = first->start;
        for (auto next = first; next != regions.end() && next->start == end && end < first->start + size; ++next) {
            held += next->held;
            end = next->end;
        }
        // With compressed pointers it lies far below every other mapping. A larger heap is too large to mistake.
        if (first->anonymous && end == first->start + size && (end <= Address(32 * kGiB) || size > 4 * kGiB))
            return held;
    }
    return {};
}

class Jvm : public Runtime {
public:
    explicit Jvm(int pid) : m_pid(pid) {}
    ~Jvm() override { stopFlight(); }
    Jvm(const Jvm&) = delete;
    Jvm& operator=(const Jvm&) = delete;

    HeapFigures figures() override;
    std::optional<Census> census(Looking looking, const std::stop_token& stop) override;

private:
    std::string scratch(const char* ending) const {
        return fmt::format("/tmp/tidemark-{}-{}.{}", getpid(), m_pid, ending);
    }
    void startFlight();
    void stopFlight();
    void addThreadStacks(const FlightFile& file, Census& census);

    int m_pid;
    Time m_opened = monotonicNow();
    Descriptor m_counters;
    CostPacer m_pacer;
    std::int64_t m_lastCollectionEnd = 0;
    int m_flightTries = 0;
    std::int64_t m_collectionsCounted = -1;
    std::optional<Commands> m_commands;
    std::string m_flight;
    std::string m_refusal;
    Time m_flightStarted{};
    std::optional<Bytes> m_liveBeforeFlight;
    std::map<int, std::vector<SourceFrame>> m_threadStarts;
};

HeapFigures Jvm::figures() {
    if (!m_counters)
        m_counters = countersFileOf(m_pid);
    if (!m_counters && monotonicNow() - m_opened > 5s)
        throw Error("its JVM keeps no counters file",
                    "Start it without -XX:+PerfDisableSharedMem and -XX:-UsePerfData.");
    const Counters counters(m_counters.read());
    if (counters.largestHeap() == 0)
        return {};
    // ZGC and Shenandoah have no eden, and count nothing between their collections.
    const bool counts = counters.number("sun.gc.generation.0.space.0.maxCapacity") > kKiB &&
                        counters.text("sun.gc.collector.0.name").find("ZGC") == std::string::npos;
    HeapFigures figures{{{runtime_heap::kUsed, counts ? counters.eden() + counters.survivors() : kUnknown},
                         {runtime_heap::kLimit, counters.largestHeap()},
                         {runtime_heap::kMetaspace, counters.number("sun.gc.metaspace.used")}},
                        {{activity::kCollections, counters.collections()}}};
    if (const auto end = counters.lastCollectionEnd(); std::exchange(m_lastCollectionEnd, end) != end)
        figures.sizes[runtime_heap::kLive] = counters.survivors();
    m_pacer.ifDue([&] {
        const std::vector<Region> regions = regionsOf(m_pid);
        if (const auto heap = heldInHeap(regions, counters.largestHeap())) {
            figures.sizes[runtime_heap::kResident] = *heap;
            figures.sizes[runtime_heap::kOutside] = -*heap;
            for (const Region& region : regions)
                figures.sizes[runtime_heap::kOutside] += region.held;
        }
    });
    return figures;
}

void Jvm::startFlight() {
    m_flightStarted = monotonicNow();
    const std::string name = fmt::format("tidemark-{}-{}", getpid(), m_flightStarted / 1s);
    m_commands->files().create(scratch("jfc"), kFlightSettings);
    std::string answer;
    try {
        answer = m_commands->run(fmt::format("JFR.start name={} settings={} disk=false duration={}s filename=/dev/null",
                                             name, scratch("jfc"), kFlightLength / 1s));
    } catch (const Error& refusal) {
        answer = refusal.what(); // Some builds leave Flight Recorder out.
    }
    m_commands->files().remove(scratch("jfc"));
    stopFlight();
    m_flight = answer.find("Started recording") != std::string::npos ? name : "";
    m_refusal = shortened(printable(answer), 300);
}

void Jvm::stopFlight() try {
    if (!m_flight.empty())
        m_commands->run("JFR.stop name=" + std::exchange(m_flight, {}));
} catch (const Error&) {
    return; // It has ended, and its recording with it.
}

/// The pages of each waiting thread's stack count for the line that started the thread.
void Jvm::addThreadStacks(const FlightFile& file, Census& census) {
    auto starts = threadStartsIn(file);
    starts.merge(m_threadStarts); // Earlier recordings knew of these.
    m_threadStarts.clear();
    const Proc proc;
    const std::vector<Region> regions = starts.empty() ? std::vector<Region>() : regionsOf(m_pid);
    for (const ProcEntry& thread : starts.empty() ? std::vector<ProcEntry>() : proc.threads(m_pid)) {
        auto start = starts.extract(proc.status(thread.pid).value_or(ProcStatus{}).innerThreadId);
        if (!start)
            continue;
        const auto call = proc.systemCall(thread.pid);
        const auto stack = std::ranges::upper_bound(regions, call ? call->stackPointer : 0, {}, &Region::end);
        if (call && stack != regions.end() && stack->start <= call->stackPointer)
            census.stacks->push_back({start.mapped(), {stack->held, Amount::kOneBlock}});
        m_threadStarts.insert(std::move(start));
    }
}

std::optional<Census> Jvm::census(Looking looking, const std::stop_token&) {
    const Counters counters(m_counters.read());
    if (looking != Looking::Fully || counters.number("sun.rt.vmInitDoneTime") == 0)
        return {};
    if (!m_commands && !Commands::wouldBeTaken(m_pid, counters) && monotonicNow() - m_opened < kLongestStart)
        return {};
    if (!m_commands)
        m_commands.emplace(m_pid, counters);
    // Its commands are unknown for a moment after the JVM has started.
    if ((m_flight.empty() && m_flightTries++ < kMostFlightTries) ||
        monotonicNow() - m_flightStarted > kFlightLength / 2) {
        startFlight();
        return {};
    }
    const bool fresh = counters.eden() < kLittleGarbage;
    const bool collected = std::exchange(m_collectionsCounted, counters.collections()) != counters.collections();
    if (!fresh && !collected)
        return {};

    const Time started = monotonicNow();
    Census census{.types = parseHistogram(m_commands->run("GC.class_histogram -all"))};
    if (m_flight.empty()) {
        census.notSeen.emplace_back("Flight Recorder did not start, so Java's objects have neither lines nor owners: " +
                                    m_refusal);
    } else {
        m_commands->run(fmt::format("JFR.dump name={} filename={} path-to-gc-roots=true", m_flight, scratch("jfr")));
        const std::string recording = m_commands->files().open(scratch("jfr"), kLargestRecording).read();
        m_commands->files().remove(scratch("jfr"));
        m_liveBeforeFlight = m_liveBeforeFlight.value_or(counters.survivors());
        const FlightFile file(recording);
        addOldObjects(file, counters.survivors() - *m_liveBeforeFlight, census);
        addThreadStacks(file, census);
    }
    census.pause = monotonicNow() - started;
    return census;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return target.module("libjvm.so") ? std::make_unique<Jvm>(target.pid) : nullptr;
}

} // namespace tidemark::jvm
