#include "app/cli/lookout.h"

#include "app/cli/terminal.h"
#include "model/analysis/diagnosis/growth_alarm.h"
#include "model/analysis/diagnosis/live_report.h"
#include "model/analysis/diagnosis/trends.h"
#include "model/analysis/wording/report_words.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/export/metrics_text.h"
#include "model/formats/open_run.h"
#include "model/record/user_command.h"
#include "model/store/live_run.h"
#include "model/store/run_file.h"
#include "model/system/clock.h"

#include <fcntl.h>
#include <filesystem>
#include <fmt/format.h>
#include <fstream>
#include <malloc.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

namespace tidemark {
namespace {

namespace fs = std::filesystem;

/// It looks so many times in the run's length so far, within these bounds.
constexpr int kLooksInARun = 30;
constexpr Time kShortestRest = 1s;
constexpr Time kLongestRest = 1min;
/// That is 2% of a core. A young run may take more, so that it gets its verdict.
constexpr int kRestPerCost = 50;
constexpr int kFewestLooksInARun = 10;
constexpr Time kPatienceAtTheEnd = 10s;

/// Whether the other end has closed it by then.
bool closesWithin(int line, Time patience) {
    pollfd closed{line, POLLIN};
    return poll(&closed, 1, int(patience / 1ms)) > 0;
}

void writeMetrics(const std::string& path, const Run& run, const Report& report, bool established) {
    const MetricsContext context{fs::path(path).stem(), readClock(CLOCK_REALTIME), established};
    writeOutput(path, metricsText(run, report, stacksOf(run), context), Overwrite::Yes);
}

class Watch {
public:
    Watch(LookoutOptions options, std::string runPath, Masking masking)
        : m_options(std::move(options)), m_path(std::move(runPath)), m_masking(masking) {}

    /// Until the recorder closes the line, or dies.
    void keep(int line);

private:
    bool findRun();
    /// Returns how long to rest.
    Time look();
    void ring(const Run& run, const Report& report);

    LookoutOptions m_options;
    std::string m_path;
    Masking m_masking;
    Descriptor m_place; ///< Tells where the file is, should it be renamed.
    std::optional<LiveRun> m_live;
    JudgedLives m_judged;
    std::optional<Report> m_shown;
    ReportSteadier m_steadier;
    GrowthAlarm m_alarm;
    UserCommand m_command{"--on-growth", m_options.onGrowth, [](const std::string& message) { tell(message); }};
    std::string m_lastProblem;
};

/// Until the recording has begun, a file of its name is an older one.
bool Watch::findRun() {
    if (!m_place && isBeingRecorded(m_path))
        m_place = Descriptor(::open(m_path.c_str(), O_PATH | O_CLOEXEC));
    if (!m_place)
        return false;
    const std::string path = fs::read_symlink(m_place.link());
    if (!m_live || path != m_path) {
        m_live.emplace(m_path = path, m_masking);
        m_shown.reset();
    }
    return true;
}

void Watch::ring(const Run& run, const Report& report) {
    const Verdict& verdict = report.verdict;
    const Process* grower = run.process(verdict.evidence.process());
    const std::optional<int> pid = (grower ? *grower : run.processes.front()).pid;
    const std::string summary = summaryOf(run, report);
    tell(summary);
    m_command.run({{"TIDEMARK_RUN", m_path},
                   {"TIDEMARK_SUMMARY", summary},
                   {"TIDEMARK_VERDICT", kStateKeys.at(std::size_t(verdict.state()))},
                   {"TIDEMARK_BYTES_PER_S", fmt::format("{:.0f}", verdict.bytesPerSecond().value_or(0))},
                   {"TIDEMARK_CAUSE", verdict.causes.empty() ? "" : verdict.causes.front().name},
                   {"TIDEMARK_PID", pid ? std::to_string(*pid) : ""}});
}

Time Watch::look() {
    const AsInvokingUser user;
    if (!findRun())
        return kShortestRest / 10;
    const Time began = readClock(CLOCK_THREAD_CPUTIME_ID);
    const auto [run, renumbered] = m_live->look();
    if (renumbered || !m_shown)
        m_judged = {};
    Report report = analyse(*run, Sensitivity::Normal, stacksOf(*run), &m_judged);
    if (m_alarm.ringsFor(*run, report.verdict) && !m_options.onGrowth.empty())
        ring(*run, report);
    if (m_shown && !renumbered && run->info.live)
        m_steadier.steady(*run, report, *m_shown);
    m_shown = std::move(report);
    if (!m_options.metrics.empty())
        writeMetrics(m_options.metrics, *run, *m_shown, m_alarm.established());
    malloc_trim(0);
    const Time cost = readClock(CLOCK_THREAD_CPUTIME_ID) - began;
    const Time age = run->info.duration;
    return std::max(std::clamp(age / kLooksInARun, kShortestRest, kLongestRest),
                    std::min(kRestPerCost * cost, age / kFewestLooksInARun));
}

void Watch::keep(int line) {
    // What the user's command leaves running must not come to the recorder, which would take it for the target's.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const Descriptor input(::open("/dev/null", O_RDONLY));
    const Descriptor output(::open("/dev/null", O_WRONLY));
    Time rest{};
    for (bool last = false; !last;) {
        last = closesWithin(line, rest);
        m_command.reap();
        try {
            rest = look();
            m_lastProblem.clear();
        } catch (const std::exception& problem) {
            rest = std::max(rest, kShortestRest);
            if (std::exchange(m_lastProblem, messageOf(problem)) != m_lastProblem)
                tell(m_lastProblem);
        }
    }
    for (const Time end = monotonicNow() + kPatienceAtTheEnd / 2; m_command.isRunning() && monotonicNow() < end;
         m_command.reap())
        usleep(10'000);
}

bool holdsOurMetrics(const std::string& path) {
    std::string beginning(kMetricsBeginning.size(), ' ');
    std::ifstream(path).read(beginning.data(), std::ssize(beginning));
    return beginning == kMetricsBeginning;
}

} // namespace

Lookout::Lookout(const LookoutOptions& options, const std::string& runPath, Masking masking, Overwrite overwrite) {
    if (!options.metrics.empty()) {
        if (options.metrics == "-" ||
            fs::weakly_canonical(fs::absolute(options.metrics)) == fs::weakly_canonical(fs::absolute(runPath)))
            throw Error("--metrics needs a file of its own",
                        "Give one that ends in .prom, in the folder of node_exporter's textfile collector.");
        requireFreeForOutput(options.metrics, fs::is_regular_file(options.metrics) && holdsOurMetrics(options.metrics)
                                                  ? Overwrite::Yes
                                                  : overwrite);
        writeMetrics(options.metrics, {}, {}, false);
    }
    m_helper.emplace(
        "growth-lookout", [&](int line) { Watch(options, runPath, masking).keep(line); },
        HelperProcess::Messages::ToStandardError);
}

Lookout::~Lookout() {
    shutdown(m_helper->line(), SHUT_WR);
    closesWithin(m_helper->line(), kPatienceAtTheEnd);
}

} // namespace tidemark
