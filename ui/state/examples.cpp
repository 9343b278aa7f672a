#include "ui/state/examples.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "ui/state/qt_text.h"

#include <QDir>
#include <QStandardPaths>
#include <QTemporaryDir>

namespace tidemark {
namespace {

constexpr int kThumbnailSteps = 90;

QString examplesFolder() {
    return QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation) + "/tidemark/examples";
}

QString copyOf(const QString& name, const QString& folder) {
    const QString path = folder + "/" + name + ".tidemark";
    QDir().mkpath(folder);
    for (const char* part : {"", "-wal", "-shm"})
        QFile::remove(path + part);
    if (!QFile::copy(":/examples/" + name + ".tidemark", path))
        throw Error("cannot write an example into " + quote(pathOf(folder)),
                    "Check its permissions and the free space.");
    QFile::setPermissions(path, QFile::ReadOwner | QFile::WriteOwner);
    return path;
}

std::vector<double> sampled(const Series& series, Time end, Bytes zero = 0) {
    std::vector<double> sizes;
    std::vector<Time> times;
    for (int step = 0; step <= kThumbnailSteps; ++step)
        times.push_back(end * step / kThumbnailSteps);
    for (const Bytes size : slantedAt(series, times, end / 10))
        sizes.push_back(double(std::max<Bytes>(0, size - zero)));
    return sizes;
}

} // namespace

bool isExample(const QString& path) {
    return path.startsWith(examplesFolder());
}

QStringList unpack(const Example& example) {
    QStringList paths{copyOf(example.file, examplesFolder())};
    if (example.after)
        paths << copyOf(example.after, examplesFolder());
    return paths;
}

Thumbnail thumbnailOf(const Example& example) {
    const QTemporaryDir folder;
    const Run run = openRun(pathOf(copyOf(example.file, folder.path())));
    const StackSource stacks = stacksOf(run);
    const Report report = analyse(run, Sensitivity::Normal, stacks);
    const Chart chart = chartOf(run, report, stacks, example.after ? ChartView() : explainingView(run, report));
    const Time end = report.verdict.death ? run.info.duration : tellingWork(chart.stages).to;

    Thumbnail thumbnail{.line = sampled(chart.line, end, chart.zero.value_or(0))};
    std::vector<double> stacked(thumbnail.line.size());
    for (const Group& band : std::span(chart.bands).first(chart.named)) {
        const std::vector<double> sizes = sampled(band.series, end);
        for (std::size_t i = 0; i < sizes.size(); ++i)
            stacked[i] = std::min(stacked[i] + sizes[i], thumbnail.line[i]);
        thumbnail.bands.push_back(stacked);
    }
    if (example.after)
        thumbnail.second = sampled(totalOf(openRun(pathOf(copyOf(example.after, folder.path()))), report.metric), end);
    else if (report.verdict.reserved > 0)
        thumbnail.second = sampled(totalOf(run, Metric::Mapped), end);

    const double highest = std::max(
        {1.0, std::ranges::max(thumbnail.line), thumbnail.second.empty() ? 0 : std::ranges::max(thumbnail.second)});
    const auto scale = [&](std::vector<double>& sizes) {
        std::ranges::for_each(sizes, [&](double& size) { size /= highest; });
    };
    scale(thumbnail.line);
    scale(thumbnail.second);
    std::ranges::for_each(thumbnail.bands, scale);
    return thumbnail;
}

} // namespace tidemark
