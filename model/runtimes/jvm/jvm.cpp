#include "model/runtimes/jvm/jvm.h"

#include "model/core/activity.h"
#include "model/core/runtime_heap.h"
#include "model/core/series.h"
#include "model/core/text.h"
#include "model/runtimes/jvm/flight.h"
#include "model/runtimes/jvm/objects.h"
#include "model/runtimes/jvm/pause_forecast.h"
#include "model/system/clock.h"
#include "model/system/limits.h"

#include <fmt/format.h>

namespace tidemark::jvm {
namespace {

/// A histogram counts garbage too, so it is taken just after a collection, or while there is less than this.
constexpr Bytes kLittleGarbage = 8 * kMiB;
constexpr Time kLongestStart = 15s;
/// For this long after a histogram, a census waits for another moment at which eden is small enough for one.
constexpr Time kLongestWaitForHistogram = 10s;
/// The heap goes on growing for up to this long before the JVM comes to the pause.
constexpr Time kLongestDelay = 250ms;

// The worst that was measured in Java 11, 17 and 25. A histogram visits each object.
constexpr Bytes kSmallestObject = 16;
constexpr double kHistogramSecondsPerByte = 20e-9 / kSmallestObject;
constexpr double kSearchSecondsPerObject = 200e-9;
/// The search also visits each slot of an array of references, which costs as much as an object for this many bytes.
constexpr Bytes kSlotBytesLikeAnObject = 256;
/// Starting Flight Recorder redefines some classes, and the JVM then revises all the others.
constexpr double kFlightSecondsPerClass = 2e-6;
/// It takes about 40 MiB, a few of them in the heap. There must be four times that to spare.
constexpr Bytes kRoomForFlight = 160 * kMiB;
constexpr Bytes kHeapForFlight = 16 * kMiB;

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

/// How much the search from the roots would have to visit, in objects.
std::int64_t sizeOfSearch(const HeapReading& reading) {
    std::int64_t size = 0;
    for (const auto& [key, count] : reading.census.holdings)
        size +=
            count.objects + (holdsReferences(reading.names[key.type].name) ? count.bytes / kSlotBytesLikeAnObject : 0);
    return size;
}

class Jvm : public Runtime {
public:
    explicit Jvm(const Target& target) : m_pid(target.pid), m_image(target.image), m_janitor(target.janitor) {}

    HeapFigures figures() override;
    std::optional<HeapReading> census(Looking looking, CensusBudget& budget) override;

private:
    Time stoodStill() const { return Counters(m_counters.read()).stoodStill(); }
    /// Before a pause that is asked for now begins, at the rate since the last call.
    Bytes growthToCome(const Counters& counters);
    /// Why Flight Recorder must not be started now, if there is a reason.
    const char* obstacleToFlight(const Counters& counters) const;
    void addTypes(const Counters& counters, CensusBudget& budget, HeapReading& reading);
    void addSamples(const Counters& counters, Bytes toCome, CensusBudget& budget, HeapReading& reading);
    void addThreadStacks(const FlightFile& file, HeapReading& reading);

    int m_pid;
    std::shared_ptr<const ProcessImage> m_image;
    Janitor* m_janitor;
    Time m_opened = monotonicNow();
    Descriptor m_counters;
    CostPacer m_pacer;
    std::int64_t m_lastCollectionEnd = 0;
    Bytes m_lastInUse = 0;
    std::int64_t m_collectionsCounted = -1;
    std::optional<Commands> m_commands;
    std::optional<Flight> m_flight;
    PauseForecast m_histogramPause{kHistogramSecondsPerByte};
    PauseForecast m_searchPause{kSearchSecondsPerObject};
    Time m_waitsForHistogramUntil{};
    Point m_lastSurvivors{m_opened, 0};
    std::optional<Bytes> m_liveBeforeFlight;
    std::map<int, std::vector<SourceFrame>> m_threadStarts;
};

HeapFigures Jvm::figures() {
    if (!m_counters)
        m_counters = countersFileOf(m_pid);
    if (!m_counters && monotonicNow() - m_opened > 5s)
        throw Unsupported("its JVM keeps no counters file. "
                          "Start it without -XX:+PerfDisableSharedMem and -XX:-UsePerfData.");
    const Counters counters(m_counters.read());
    if (counters.largestHeap() == 0)
        return {};
    const auto room = counters.roomOnceOldIsFull();
    const bool counts = counters.countsEden() || counters.countsGarbageAsSurvivors();
    HeapFigures figures{{{runtime_heap::kUsed, counts ? counters.eden() + counters.survivors() : kUnknown},
                         {runtime_heap::kLimit, room.value_or(counters.largestHeap())},
                         {runtime_heap::kMetaspace, counters.number("sun.gc.metaspace.used")}},
                        {{activity::kCollections, counters.collections()}}};
    // Where the garbage is counted too, the nearest to the live heap is the first reading after a fall.
    const bool fell = counters.survivors() < std::exchange(m_lastInUse, counters.survivors());
    const bool collected =
        std::exchange(m_lastCollectionEnd, counters.lastCollectionEnd()) != counters.lastCollectionEnd();
    if (counters.countsGarbageAsSurvivors() ? fell : collected)
        figures.sizes[runtime_heap::kLive] = counters.survivors() + (room ? counters.eden() : 0);
    m_pacer.ifDue([&] {
        const std::vector<Region> regions = m_image->regions();
        if (const auto heap = heldInHeap(regions, counters.largestHeap())) {
            figures.sizes[runtime_heap::kResident] = *heap;
            figures.sizes[runtime_heap::kOutside] = -*heap;
            for (const Region& region : regions)
                figures.sizes[runtime_heap::kOutside] += region.held;
        }
    });
    return figures;
}

/// The pages of each waiting thread's stack count for the line that started the thread.
void Jvm::addThreadStacks(const FlightFile& file, HeapReading& reading) {
    auto starts = threadStartsIn(file);
    starts.merge(m_threadStarts); // Earlier recordings knew of these.
    m_threadStarts.clear();
    const Proc proc;
    const std::vector<Region> regions = starts.empty() ? std::vector<Region>() : m_image->regions();
    for (const ProcEntry& thread : starts.empty() ? std::vector<ProcEntry>() : proc.threads(m_pid)) {
        auto start = starts.extract(proc.status(thread.pid).value_or(ProcStatus{}).innerThreadId);
        if (!start)
            continue;
        const auto call = proc.systemCall(thread.pid);
        const auto stack = std::ranges::upper_bound(regions, call ? call->stackPointer : 0, {}, &Region::end);
        if (call && stack != regions.end() && stack->start <= call->stackPointer)
            reading.stacks->push_back({.frames = start.mapped(), .amount = {stack->held, Amount::kOneBlock}});
        m_threadStarts.insert(std::move(start));
    }
}

Bytes Jvm::growthToCome(const Counters& counters) {
    const Point before = std::exchange(m_lastSurvivors, {monotonicNow(), counters.survivors()});
    const Time between = std::max(m_lastSurvivors.time - before.time, kLongestDelay);
    return Bytes(double(std::max<Bytes>(0, m_lastSurvivors.value - before.value)) * toSeconds(kLongestDelay) /
                 toSeconds(between));
}

const char* Jvm::obstacleToFlight(const Counters& counters) const {
    const std::int64_t classes = counters.number("java.cls.loadedClasses") +
                                 counters.number("java.cls.sharedLoadedClasses") -
                                 counters.number("java.cls.unloadedClasses");
    if (!PauseForecast(kFlightSecondsPerClass).allows(classes))
        return "with so many classes, starting it might stop the JVM for 100 ms.";
    if (memoryLeftFor(Proc(), m_pid).value_or(kRoomForFlight) < kRoomForFlight ||
        counters.largestHeap() - counters.survivors() < kHeapForFlight)
        return "it takes 40 MiB, which the JVM could not spare.";
    return nullptr;
}

void Jvm::addTypes(const Counters& counters, CensusBudget& budget, HeapReading& reading) {
    const Time before = stoodStill();
    for (const auto& [name, count] : parseHistogram(m_commands->run("GC.class_histogram -all", budget)))
        reading.census.holdings.push_back({{.type = reading.names.idOf(ObjectType{name})}, count});
    reading.census.hasTypes = true;
    // Nothing that was in eden will be there next time.
    m_histogramPause.learn(counters.survivors(), stoodStill() - before);
    m_waitsForHistogramUntil = monotonicNow() + kLongestWaitForHistogram;
}

void Jvm::addSamples(const Counters& counters, Bytes toCome, CensusBudget& budget, HeapReading& reading) {
    const std::int64_t size = sizeOfSearch(reading);
    const bool searchesRoots = size > 0 && m_searchPause.allows(size + toCome / kSmallestObject);
    if (size > 0 && !searchesRoots)
        reading.notSeen.emplace_back(
            "Java's objects have no owners while there are so many that the search for them might "
            "stop the JVM for 100 ms.");
    const Time before = stoodStill();
    const FlightFile file(m_flight->dump(searchesRoots, budget));
    // Without a sample to search for, the JVM does not search at all.
    if (searchesRoots && !file.events("jdk.OldObjectSample").empty())
        m_searchPause.learn(size, stoodStill() - before);
    m_liveBeforeFlight = m_liveBeforeFlight.value_or(counters.survivors());
    addOldObjects(file, counters.survivors() - *m_liveBeforeFlight, searchesRoots, reading);
    addThreadStacks(file, reading);
}

std::optional<HeapReading> Jvm::census(Looking looking, CensusBudget& budget) {
    const Counters counters(m_counters.read());
    if (looking != Looking::Fully || counters.number("sun.rt.vmInitDoneTime") == 0)
        return {};
    const Bytes toCome = growthToCome(counters);
    if (!counters.hasClassicCollector())
        throw Unsupported("under ZGC, Shenandoah and Epsilon, counting or sampling objects would stall the JVM.");
    if (!m_commands && !Commands::wouldBeTaken(m_pid, counters) && monotonicNow() - m_opened < kLongestStart)
        return {};
    if (!m_commands)
        m_commands.emplace(m_pid, counters, budget);
    const char* obstacle = m_flight ? nullptr : obstacleToFlight(counters);
    if (!m_flight && !obstacle)
        m_flight.emplace(m_pid, *m_commands, *m_janitor);
    if (m_flight && m_flight->keepRunning(budget))
        return {};

    const bool counts = m_histogramPause.allows(counters.survivors() + counters.edenAtMost() + toCome);
    const bool mayCountLater = m_histogramPause.allows(counters.survivors());
    if (!counts && mayCountLater && monotonicNow() < m_waitsForHistogramUntil)
        return {};
    const bool collected = std::exchange(m_collectionsCounted, counters.collections()) != counters.collections();
    if (!collected && counters.eden() >= kLittleGarbage)
        return {};

    const Time started = monotonicNow();
    HeapReading reading;
    if (counts)
        addTypes(counters, budget, reading);
    else
        reading.notSeen.emplace_back(
            "Java's objects have neither types nor owners while the heap is so large that counting "
            "them might stop the JVM for 100 ms.");
    if (m_flight && m_flight->running())
        addSamples(counters, toCome, budget, reading);
    else
        reading.notSeen.emplace_back(
            "Flight Recorder was not started, so Java's objects have neither lines nor owners: " +
            (m_flight ? m_flight->refusal() : obstacle));
    reading.pause = monotonicNow() - started;
    return reading;
}

} // namespace

std::unique_ptr<Runtime> open(const Target& target) {
    return target.module("libjvm.so") ? std::make_unique<Jvm>(target) : nullptr;
}

/// A class does not say where it came from, but libraries keep to their makers' names.
void classFrame(SourceFrame& frame) {
    if (!frame.managed && frame.library == "libjvm.so")
        frame.whose = FrameClass::Runtime;
    else if (frame.file.ends_with(".java") &&
             startsWithAny(frame.file,
                           {"org/apache/", "org/springframework/", "org/hibernate/", "org/eclipse/", "io/netty/",
                            "com/fasterxml/", "com/google/", "ch/qos/", "jakarta/", "kotlin/", "scala/"}))
        frame.whose = FrameClass::Package;
}

} // namespace tidemark::jvm
