#include "ui/state/inspection.h"

#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "ui/state/qt_text.h"

#include <QDateTime>
#include <QFileInfo>

namespace tidemark {
namespace {

Page pageFor(const Inspection::Question& question) {
    const Run& run = *question.run;
    const Scene& scene = *question.scene;
    const StackSource stacks = stacksOf(run);
    const auto groups = question.groupsOfSide
                            ? std::make_shared<std::vector<Group>>(question.groupsOfSide(*question.dimension, stacks))
                            : question.groups;
    return pageOn({.run = run,
                   .report = *question.report,
                   .stacks = stacks,
                   .dimension = question.dimension.value_or(explainingDimension(run, *question.report)),
                   .groups = question.dimension ? groups.get() : nullptr,
                   .process = scene.process,
                   .work = scene.stages.empty()
                               ? workOf(*question.report)
                               : tellingWorkOfGroups(*question.run, *question.report, scene.process, scene.stages),
                   .selection = question.selection,
                   .whole = scene.whole.series,
                   .flames = question.flames,
                   .tree = question.tree},
                  question.subject);
}

/// A masked excerpt cannot show that a masked part has changed, so the file must be no newer than the run too.
std::optional<SourceExcerpt> realSourceOf(const SourceExcerpt& stored, const QFileInfo& place, const RunInfo& info) {
    const Time written = std::chrono::milliseconds(place.lastModified().toMSecsSinceEpoch());
    QFile file(place.filePath());
    if (!info.startedAt || written > *info.startedAt + info.duration || !file.open(QIODevice::ReadOnly))
        return {};
    return unmaskedFrom(stored, file.read(kLargestSourceFile).toStdString());
}

} // namespace

Inspection::Inspection() {
    connect(&m_job, &LatestJob::failed, this, [this](const QString& message) {
        m_inspected.page = {.title = "No answer", .subtitle = message.toStdString()};
        Q_EMIT answered();
    });
}

void Inspection::ask(Question question) {
    m_job.request([this, question = std::move(question)](const std::stop_token&) {
        Inspected inspected{question.run, question.scene, question.subject, pageFor(question), {}, question.side};
        for (Page::Section& section : inspected.page.sections) {
            const QFileInfo file(section.source ? QFile::decodeName(section.source->line.file.c_str()) : QString());
            if (!file.isAbsolute() || !file.isFile())
                continue;
            inspected.filesHere.insert(section.source->line.file);
            auto& excerpt = section.source->excerpt;
            if (const auto real = excerpt ? realSourceOf(*excerpt, file, question.run->info) : std::nullopt)
                excerpt = real;
        }
        return [this, inspected] {
            m_inspected = inspected;
            Q_EMIT answered();
        };
    });
}

} // namespace tidemark
