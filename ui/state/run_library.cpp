#include "ui/state/run_library.h"

#include "model/analysis/wording/run_names.h"
#include "model/core/text.h"
#include "model/core/version.h"
#include "model/formats/open_run.h"
#include "model/system/clock.h"
#include "ui/state/qt_text.h"
#include "ui/state/recorder_process.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <QRegularExpression>
#include <QSaveFile>
#include <QStandardPaths>

namespace tidemark {
namespace {

constexpr int kSparklinePoints = 40;
/// The list is handed over after this much reading, so that it fills as one watches.
constexpr Time kReadingAtOnce = 300ms;
/// A run that is being recorded is read again only after this many times what that took.
constexpr int kRestFactor = 30;
/// To judge a larger file in passing would take more time and memory than a list is worth.
constexpr Bytes kLargestJudged = 16 * kMiB;

QString indexPath() {
    return recordingsFolder() + "/../runs.json";
}

QString versionOf(const QString& path) {
    QString version = tidemark::version(); // A later release may judge it otherwise.
    for (const QFileInfo& file : {QFileInfo(path), QFileInfo(path + "-wal")})
        if (file.size() > 0)
            version += QString("%1@%2 ").arg(file.size()).arg(file.lastModified().toMSecsSinceEpoch());
    return version;
}

ListedRun listed(const QString& path, const Run& run, const Report& report) {
    ListedRun entry{path, qs(nameOf(run)), qs(shortened(printable(run.info.command), 300)), qs(briefOf(run, report)),
                    bannerOf(run, report).sign};
    const Series total = totalOf(run, report.metric);
    const auto highest = float(std::max<Bytes>(1, total.highest()));
    const Time step = report.workEnd / kSparklinePoints;
    for (int i = 0; i < kSparklinePoints; ++i)
        entry.sparkline << std::max(0.F, float(total.extremes(TimeRange{step * i, step * (i + 1)}).highest) / highest);
    entry.when = run.info.startedAt && !run.info.imported() ? QDateTime::fromMSecsSinceEpoch(*run.info.startedAt / 1ms)
                                                            : QFileInfo(path).lastModified();
    entry.live = run.info.live;
    entry.version = versionOf(path);
    return entry;
}

QJsonObject toJson(const ListedRun& run) {
    QJsonArray sparkline;
    for (const float height : run.sparkline)
        sparkline << qRound(height * 100);
    return {{"path", run.path},
            {"name", run.name},
            {"command", run.command},
            {"brief", run.brief},
            {"sign", int(run.sign)},
            {"sparkline", sparkline},
            {"when", run.when.toMSecsSinceEpoch()},
            {"version", run.live ? "" : run.version}};
}

ListedRun fromJson(const QJsonObject& json) {
    ListedRun run{json["path"].toString(), json["name"].toString(), json["command"].toString(),
                  json["brief"].toString(),
                  Banner::Sign(std::clamp(json["sign"].toInt(), 0, int(Banner::Sign::Peaked)))};
    for (const QJsonValue height : json["sparkline"].toArray())
        run.sparkline << float(height.toDouble() / 100);
    run.when = QDateTime::fromMSecsSinceEpoch(json["when"].toInteger());
    run.version = json["version"].toString();
    return run;
}

} // namespace

/// Keeps an index on disk, so that only new and changed runs are read. Only the one running job uses it.
class RunLibrary::Scanner {
public:
    /// Whether some are still to be read.
    bool scan(const QMap<QString, Snapshot>& noted) {
        const bool first = !std::exchange(m_loaded, true);
        if (QFile index(indexPath()); first && index.open(QIODevice::ReadOnly))
            for (const QJsonValue entry : QJsonDocument::fromJson(index.readAll()).array())
                m_runs[entry["path"].toString()] = fromJson(entry.toObject());
        const QMap<QString, ListedRun> before = m_runs;
        for (const QFileInfo& file : QDir(recordingsFolder()).entryInfoList({"*.tidemark"}, QDir::Files))
            if (!m_runs.contains(file.filePath()))
                m_runs[file.filePath()] = {
                    .path = file.filePath(), .name = file.completeBaseName(), .when = file.lastModified()};
        for (const auto& [path, snapshot] : noted.toStdMap())
            m_runs[path] = listed(path, *snapshot.run, *snapshot.report);
        m_runs.removeIf([](const auto& entry) { return !QFile::exists(entry.key()); });

        const Time until = monotonicNow() + (first ? Time{} : kReadingAtOnce);
        bool unread = false;
        for (const ListedRun& run : runs()) {
            if ((!run.live && run.version == versionOf(run.path)) || noted.contains(run.path) ||
                monotonicNow() < m_notBefore[run.path])
                continue;
            unread = monotonicNow() >= until;
            if (unread)
                break;
            read(m_runs[run.path]);
        }
        m_unsaved |= m_runs != before;
        if (m_unsaved && !unread && std::ranges::none_of(m_runs, &ListedRun::live))
            save();
        return unread;
    }

    QList<ListedRun> runs() const {
        QList<ListedRun> runs = m_runs.values();
        std::ranges::stable_sort(runs, std::greater(), [](const ListedRun& run) {
            return std::pair(run.live, run.when.toMSecsSinceEpoch());
        });
        return runs;
    }

private:
    void read(ListedRun& entry) {
        const Time start = monotonicNow();
        entry.version = versionOf(entry.path);
        try {
            if (!isRunFile(pathOf(entry.path)))
                return; // Another tool's file may take answers to read, and so is read only by opening it.
            if (QFileInfo(entry.path).size() > kLargestJudged) {
                RunReader reader(pathOf(entry.path), RunReader::Detail::Summaries);
                const Run& run = reader.refresh({.dimensions = {}, .censuses = false});
                entry = listed(entry.path, run, outline(run));
                entry.brief = "Open it for its verdict";
            } else {
                const Run run = openRun(pathOf(entry.path));
                entry = listed(entry.path, run, analyse(run, Sensitivity::Normal, stacksOf(run)));
            }
        } catch (const std::exception&) {
            entry.brief = "Cannot be read";
            entry.live = false;
        }
        if (entry.live)
            m_notBefore[entry.path] = start + (monotonicNow() - start) * kRestFactor;
    }

    void save() {
        QJsonArray entries;
        for (const ListedRun& run : std::as_const(m_runs))
            entries << toJson(run);
        QDir().mkpath(recordingsFolder());
        QSaveFile index(QDir::cleanPath(indexPath()));
        // It holds commands, which are as private as the runs.
        m_unsaved = !(index.open(QIODevice::WriteOnly) && index.setPermissions(QFile::ReadOwner | QFile::WriteOwner) &&
                      index.write(QJsonDocument(entries).toJson(QJsonDocument::Compact)) > 0 && index.commit());
    }

    QMap<QString, ListedRun> m_runs;
    QMap<QString, Time> m_notBefore;
    bool m_loaded = false;
    bool m_unsaved = false;
};

RunLibrary::RunLibrary() : m_scanner(std::make_shared<Scanner>()) {
    m_poll.setSingleShot(true);
    connect(&m_poll, &QTimer::timeout, this, &RunLibrary::refresh);
    refresh();
}

void RunLibrary::note(const Snapshot& snapshot, const QString& path) {
    m_noted[path] = snapshot;
    if (!snapshot.run->info.live)
        refresh();
}

void RunLibrary::refresh() {
    if (m_job.busy())
        return m_poll.start(100ms);
    m_job.request([this, scanner = m_scanner, noted = std::exchange(m_noted, {})](const std::stop_token&) {
        const bool unread = scanner->scan(noted);
        return [this, unread, runs = scanner->runs()] {
            m_poll.start(unread || !m_noted.isEmpty() ? 100ms : 1500ms);
            if (std::exchange(m_runs, runs) != runs)
                Q_EMIT changed();
        };
    });
}

} // namespace tidemark
