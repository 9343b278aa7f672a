#include "ui/state/service_watch.h"

#include "model/analysis/curve/trend.h"
#include "model/core/interpreters.h"
#include "model/core/text.h"
#include "model/runtimes/runtimes.h"
#include "model/system/clock.h"
#include "ui/state/qt_text.h"

#include <deque>
#include <set>

#include <unistd.h>

namespace tidemark {
namespace {

constexpr auto kScanInterval = 1s;
constexpr std::size_t kScansKept = 60;
constexpr std::size_t kFewestScans = 8;
/// Less than this in a minute is not worth a place at the top.
constexpr Bytes kSmallestRiseOfAService = 256 * kKiB;

QString runtimeNameOf(const Proc& proc, const RunningProcess& process) {
    const std::string path = proc.link(process.stat.pid, "exe");
    const std::string_view program = baseName(path.empty() ? process.stat.name : path);
    for (const auto& [beginning, name] :
         {std::pair("python", "Python"), {"java", "Java"}, {"node", "Node.js"}, {"julia", "Julia"}})
        if (program.starts_with(beginning) && program.find('_') == std::string_view::npos)
            return name;
    if (const Interpreter* interpreter = interpreterRunAs(program))
        return qs(interpreter->language);
    return path.empty() ? "" : keepsOwnStacks(proc.path(process.stat.pid, "exe")) ? "Go" : "Native";
}

std::optional<double> rateNow(const std::deque<Point>& history) {
    if (history.size() < kFewestScans)
        return {};
    const auto [lowest, highest] = std::ranges::minmax(history, {}, &Point::value);
    if (highest.value - lowest.value < kSmallestRiseOfAService)
        return 0;
    Readings readings;
    for (const Point& point : history)
        readings.add(toSeconds(point.time - history.front().time), double(point.value), false);
    const Trend trend = trendOf(
        readings,
        {.fromStart = false, .smallestRise = kSmallestRiseOfAService, .fewestReadings = kFewestScans, .quick = true});
    return trend.ongoingGrowth() ? trend.rate : trend.decided() ? std::optional(0.0) : std::nullopt;
}

} // namespace

/// Only the one running job uses it.
class ServiceWatch::Scanner {
public:
    std::vector<WatchedService> scan() {
        std::vector<RunningProcess> processes = runningProcesses(m_proc);
        std::erase_if(processes, [](const RunningProcess& process) { return process.stat.pid == getpid(); });
        std::vector<WatchedService> listed;
        std::set<int> roots;
        auto earlier = std::exchange(m_known, {});
        for (const auto& [root, count, size] : servicesAmong(processes)) {
            const std::pair key(root.stat.pid, root.stat.startTicks);
            Known& known = m_known[key] = std::move(earlier[key]);
            if (known.history.empty() || known.command != root.command)
                known = {root.command, runtimeNameOf(m_proc, root),
                         qs(printable(unitOf(m_proc.read(root.stat.pid, "cgroup"))))};
            known.history.push_back({monotonicNow(), size});
            if (known.history.size() > kScansKept)
                known.history.pop_front();
            WatchedService service = described(root);
            std::tie(service.runtime, service.unit, service.processes, service.size) =
                std::tie(known.runtime, known.unit, count, size);
            std::ranges::transform(known.history, std::back_inserter(service.history), &Point::value);
            service.rate = rateNow(known.history);
            listed.push_back(std::move(service));
            roots.insert(root.stat.pid);
        }
        for (const RunningProcess& process : processes)
            if (!roots.contains(process.stat.pid))
                listed.emplace_back(described(process)).isMember = true;
        std::ranges::stable_sort(listed, std::greater(), [](const WatchedService& each) {
            return std::pair(each.rate.value_or(0), each.size);
        });
        return listed;
    }

private:
    struct Known {
        std::string command;
        QString runtime;
        QString unit;
        std::deque<Point> history{};
    };

    WatchedService described(const RunningProcess& process) {
        if (!m_users.contains(process.uid))
            m_users[process.uid] = qs(userName(process.uid));
        const TellingCommand telling = tellingPartOf(process.command, process.stat.name);
        return {.pid = process.stat.pid,
                .name = qs(shortened(printable(telling.name), 60)),
                .command = qs(shortened(printable(telling.command), 200)),
                .fullCommand = qs(shortened(printable(process.command), 2000)),
                .user = m_users[process.uid],
                .size = process.stat.rss};
    }

    Proc m_proc;
    std::map<std::pair<int, std::int64_t>, Known> m_known; ///< By PID and start time.
    std::map<int, QString> m_users;
};

ServiceWatch::ServiceWatch() {
    connect(&m_timer, &QTimer::timeout, this, &ServiceWatch::scan);
}

void ServiceWatch::start() {
    m_scanner = std::make_shared<Scanner>();
    m_timer.start(kScanInterval);
    scan();
}

void ServiceWatch::scan() {
    m_job.request([this, scanner = m_scanner](const std::stop_token&) {
        return [this, services = scanner->scan()] {
            m_services = services;
            Q_EMIT updated();
        };
    });
}

} // namespace tidemark
