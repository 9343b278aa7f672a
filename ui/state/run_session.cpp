#include "ui/state/run_session.h"

#include "model/analysis/diagnosis/live_report.h"
#include "model/analysis/diagnosis/trends.h"
#include "model/core/error.h"
#include "model/core/recipe.h"
#include "model/formats/log_file.h"
#include "model/formats/open_run.h"
#include "model/store/heap_tables.h"
#include "model/store/live_run.h"
#include "model/system/clock.h"
#include "model/system/output_file.h"
#include "ui/state/qt_text.h"

#include <QMetaMethod>
#include <filesystem>

namespace tidemark {
namespace {

/// A live run that is costly to refresh is refreshed less often, which leaves the processor to the user and the target.
constexpr Time kShortestPoll = 200ms;
constexpr Time kLongestPoll = 1s;
/// With more points or processes than these, the summaries are shown first and the findings follow.
constexpr std::int64_t kQuickToLoad = 300'000;
constexpr std::size_t kQuickToJudge = 100;
/// A live run is analysed again only after this many times what the last analysis took.
constexpr int kAnalysisRest = 10;
const SeriesChoice kForAFirstPicture{.dimensions = {Dimension::Machine, Dimension::Activity}, .censuses = false};
constexpr Time kWaitForACensus = 2s;

SeriesChoice seriesDrawn(const Run& run, const Report& report, const SceneOptions& options) {
    SeriesChoice drawn{{metricShown(run, report, options), Metric::Heap, Metric::Swap}, {Dimension::Activity}};
    if (options.dimension)
        drawn.dimensions.insert(*options.dimension);
    if (options.strip)
        drawn.dimensions.insert(Dimension::Machine);
    return drawn;
}

ProcessId storedIdIn(const Run& run, ProcessId id) {
    const Process* process = run.process(id);
    return process ? process->storedAs.value_or(id) : ProcessId::Tree;
}

} // namespace

/// Only ever used by the one running job.
class RunSession::Loader {
public:
    Loader(std::string path, bool awaited, ImportOptions import)
        : m_path(std::move(path)), m_awaited(awaited), m_import(std::move(import)), m_live(m_path) {}

    /// Empty while an awaited file is not there yet.
    Snapshot load(const SceneOptions& options, std::optional<TimeRange> zoom,
                  const std::function<void(double)>& progress) {
        m_zoom = zoom;
        try {
            return read(options, progress);
        } catch (const Error&) {
            if (m_awaited && !m_run)
                return {};
            throw;
        }
    }

private:
    Snapshot read(SceneOptions options, const std::function<void(double)>& progress) {
        if (!m_run) {
            m_isRunFile = isRunFile(m_path);
            m_import.progress = progress;
            RunReader summaries(m_path, RunReader::Detail::Summaries);
            m_run =
                std::make_shared<Run>(m_isRunFile ? summaries.refresh(kForAFirstPicture) : openRun(m_path, m_import));
            if (summaries.storedPoints() > kQuickToLoad || m_run->info.overview ||
                m_run->processes.size() > kQuickToJudge)
                return snapshot(std::make_shared<Report>(outline(*m_run)), options, false);
        }
        const std::size_t processes = m_run->processes.size();
        if (m_isRunFile) {
            const LiveRun::Look look = m_live.look(options.seriesNeeded());
            m_run = look.run;
            if (look.renumbered)
                m_report.reset();
        }
        if (!m_report || options.sensitivity != m_sensitivity || !m_run->info.live)
            m_judged = {};
        const Time now = monotonicNow();
        if (!m_report || options.sensitivity != m_sensitivity || m_reportIsOfLiveRun != m_run->info.live ||
            (m_run->info.live && now >= m_nextAnalysis)) {
            Report report = analyse(*m_run, options.sensitivity, m_stacks, m_run->info.live ? &m_judged : nullptr);
            m_lines.reset();
            if (m_report && m_run->info.live && options.sensitivity == m_sensitivity)
                m_steadier.steady(*m_run, report, *m_report);
            m_report = std::make_shared<Report>(std::move(report));
            m_nextAnalysis = now + std::max<Time>(500ms, (monotonicNow() - now) * kAnalysisRest);
            m_sensitivity = options.sensitivity;
            m_reportIsOfLiveRun = m_run->info.live;
        } else if (m_run->info.live || processes != m_run->processes.size()) {
            m_report = std::make_shared<Report>(extended(*m_report, *m_run));
        }
        if (options.followsVerdict)
            options = following(options);
        return snapshot(m_report, options, true);
    }

    /// A live chart keeps the view that it has. One that opened before there were any groups gets them, once.
    SceneOptions following(SceneOptions options) {
        const Run& run = *m_run;
        if (!run.info.live || !m_liveView) {
            options = explainingOptions(run, *m_report, options);
            m_liveView = {options.dimension, options.change};
        }
        if (!run.info.live)
            return options;
        if (!m_hasLiveGroups && (run.hasOwners() || run.info.duration > kWaitForACensus)) {
            m_hasLiveGroups = true;
            m_liveView->dimension = explainingOptions(run, *m_report, options).dimension;
        } else if (!m_hasLiveGroups) {
            m_liveView->dimension.reset();
        }
        options.dimension = m_liveView->dimension;
        options.change = m_liveView->change;
        return options;
    }

    Snapshot snapshot(std::shared_ptr<const Report> report, const SceneOptions& options, bool analysed) {
        std::shared_ptr<const Run> run = m_run;
        if (analysed && m_zoom && m_run->info.overview) {
            const Time margin = m_zoom->length() / 8;
            const TimeRange range{m_zoom->from - margin, m_zoom->to + margin};
            run = std::make_shared<Run>(RunReader::closeUp(*m_run, range, seriesDrawn(*m_run, *report, options)));
            const auto wider = std::make_shared<Report>(*report);
            foldFurtherProcesses(*run, wider->lanes);
            report = wider;
        }
        // Lines are worked out from the stacks, which costs about as much as the analysis, and so is done as seldom.
        const auto groups = m_lines && options == m_linesOptions
                                ? m_lines
                                : std::make_shared<std::vector<Group>>(groupsShown(*run, *report, m_stacks, options));
        m_lines = options.dimension == Dimension::Line ? groups : nullptr;
        m_linesOptions = options;
        const std::string identity = Recipe::of(*m_run).fileIdentity;
        Bytes size = 0;
        for (const char* part : {"", "-wal"}) {
            std::error_code missing;
            const auto bytes = std::filesystem::file_size(m_path + part, missing);
            size += missing ? 0 : Bytes(bytes);
        }
        std::shared_ptr<const Run> shown = run;
        if (options.log) {
            const auto withLog = std::make_shared<Run>(*run);
            layAlong(*withLog, *options.log);
            shown = withLog;
        }
        return {shown,       report,  std::make_shared<Scene>(sceneOf(*run, *report, options, *groups, m_colours)),
                groups,      options, analysed,
                m_isRunFile, size,    !identity.empty() && identity == identityOf(m_path),
                m_zoom};
    }

    std::string m_path;
    bool m_awaited;
    ImportOptions m_import;
    LiveRun m_live;
    JudgedLives m_judged;
    std::optional<TimeRange> m_zoom;
    bool m_isRunFile = false;
    std::shared_ptr<const Run> m_run;
    std::shared_ptr<const Report> m_report;
    bool m_reportIsOfLiveRun = false;
    Sensitivity m_sensitivity{};
    Time m_nextAnalysis{};
    HeapReader m_heap{m_path};
    StackSource m_stacks{[this](const HeapQuestion& question) { return m_heap.answer(*m_run, question); }};
    std::shared_ptr<std::vector<Group>> m_lines;
    SceneOptions m_linesOptions;
    ReportSteadier m_steadier;
    GroupColours m_colours;
    std::optional<ChartView> m_liveView;
    bool m_hasLiveGroups = false;
};

RunSession::RunSession(QString path, bool awaited, ImportOptions import, bool followsVerdict)
    : m_path(std::move(path)), m_loader(std::make_shared<Loader>(pathOf(m_path), awaited, std::move(import))) {
    m_view.editOptions([&](SceneOptions& options) { options.followsVerdict = options.activity = followsVerdict; });
    connect(&m_changes, &Errands::failed, this, &RunSession::failed);
    m_poll.setSingleShot(true);
    connect(&m_poll, &QTimer::timeout, this, &RunSession::reload);
    connect(&m_view, &ViewState::optionsChanged, this, &RunSession::reload);
    connect(&m_view, &ViewState::viewportChanged, this, [this, zoom = std::optional<TimeRange>()]() mutable {
        if (std::exchange(zoom, m_view.viewport().zoom) != zoom && m_snapshot.analysed && m_snapshot.run->info.overview)
            reload();
    });
    connect(&m_job, &LatestJob::failed, this, &RunSession::failed);
    reload();
}

RunSession::~RunSession() = default;

void RunSession::reload() {
    m_job.request([this, loader = m_loader, zoom = m_view.viewport().zoom,
                   options = m_view.options()](const std::stop_token& stop) -> LatestJob::Delivery {
        const auto progress = [&](double share) {
            if (stop.stop_requested())
                throw Error("cancelled");
            Q_EMIT progressed(int(share * 100));
        };
        try {
            const Time start = monotonicNow();
            return [this, start, snapshot = loader->load(options, zoom, progress)] {
                accept(snapshot, monotonicNow() - start);
            };
        } catch (const Ambiguity& doubt) {
            return [this, doubt] {
                if (isSignalConnected(QMetaMethod::fromSignal(&RunSession::doubted)))
                    Q_EMIT doubted(doubt);
                else
                    Q_EMIT failed(asSentence(qs(doubt.what())));
            };
        }
    });
}

void RunSession::accept(const Snapshot& snapshot, Time cost) {
    const Time rest =
        snapshot && snapshot.analysed ? std::clamp(cost * kAnalysisRest, kShortestPoll, kLongestPoll) : 30ms;
    if (!snapshot || !snapshot.analysed || snapshot.run->info.live)
        m_poll.start(std::chrono::duration_cast<std::chrono::milliseconds>(rest));
    if (snapshot) {
        const ProcessId picked = m_view.options().process;
        const bool lostPicked = m_snapshot && storedIdIn(*m_snapshot.run, picked) != storedIdIn(*snapshot.run, picked);
        m_snapshot = snapshot;
        m_view.follow(snapshot.options);
        Q_EMIT updated();
        if (lostPicked) // A large run has other processes at another zoom.
            m_view.showEverything();
    }
}

void RunSession::layLogs(const QStringList& paths) {
    const auto lines = std::make_shared<std::vector<LogLine>>();
    m_changes.run(
        [lines, paths, run = m_snapshot.run] {
            for (const QString& path : paths)
                std::ranges::move(readLog(pathOf(path), run->info, {}), std::back_inserter(*lines));
        },
        [this, lines] { m_view.editOptions([&](SceneOptions& options) { options.log = lines; }); });
}

void RunSession::change(std::function<void(const std::string&)> edit, std::function<void()> then) {
    m_changes.run([edit = std::move(edit), path = pathOf(m_path)] { edit(path); },
                  [this, then = std::move(then)] {
                      reload();
                      if (then)
                          then();
                  });
}

} // namespace tidemark
