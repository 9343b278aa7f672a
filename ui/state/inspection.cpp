#include "ui/state/inspection.h"

#include "model/core/text.h"
#include "model/formats/open_run.h"
#include "ui/state/qt_text.h"

#include <QDateTime>
#include <QFileInfo>

namespace tidemark {
namespace {

std::optional<Explanation> explanationFor(const Inspection::Question& question) {
    const Run& run = *question.run;
    const Report& report = *question.report;
    const StackSource stacks = stacksOf(run);
    const Dimension dimension = question.dimension.value_or(explainingDimension(run, report));
    // No group is to blame for copy-on-write, so there the findings speak.
    const bool copying = report.verdict.causes.empty() && report.verdict.copied > 0;
    if (question.name.isEmpty() && (copying || dimension == Dimension::Process))
        return {};
    const std::vector<Group> groups = question.groups ? *question.groups : groupsOf(run, report, stacks, dimension);
    const Group* group = question.name.isEmpty() ? blamedAmong(groups, report.verdict)
                                                 : groupShownAs(groups, question.name.toStdString());
    // With nothing to blame, what matters is what was largest.
    if (!group && question.name.isEmpty() && !groups.empty())
        group = &groups.front();
    return group ? std::optional(explain(run, report, stacks, dimension, *group)) : std::nullopt;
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

void Inspection::ask(Question question) {
    m_job.request([this, question = std::move(question)](const std::stop_token&) {
        Inspected inspected{question.run, question.report, explanationFor(question), false, question.side};
        if (inspected.explanation && inspected.explanation->line) {
            const QFileInfo file(QFile::decodeName(inspected.explanation->line->file.c_str()));
            inspected.sourceIsHere = file.isAbsolute() && file.isFile();
            if (inspected.sourceIsHere && inspected.explanation->source)
                inspected.realSource = realSourceOf(*inspected.explanation->source, file, question.run->info);
        }
        return [this, inspected] {
            m_inspected = inspected;
            Q_EMIT answered();
        };
    });
}

} // namespace tidemark
