// Opens text as a user's file would be opened, and spells out the curve that it gave.
#pragma once

#include "model/analysis/roles/headline.h"
#include "model/formats/open_run.h"
#include "tests/support/testing.h"

namespace tidemark::test {

inline Run opened(const QByteArray& content, const ImportOptions& options = {}) {
    return openRun(writeFile("file", content).toStdString(), options);
}

/// "seconds=MiB ..." of the headline series.
inline QString curveOf(const Run& run) {
    QStringList points;
    const Series total = totalOf(run, headlineMetric(run));
    for (const Point& point : total.points())
        points << (point.known() ? QString("%1=%2").arg(toSeconds(point.time)).arg(double(point.value) / kMiB) : "gap");
    return points.join(' ');
}

} // namespace tidemark::test
