// Shortens the names of owners and lines, so that what tells them apart is the last to go.
#pragma once

#include <QFontMetrics>
#include <QString>

namespace tidemark {

/// Without its folders and then its packages, for as long as it is wider than `width`.
QString withoutPackages(QString name, const QFontMetrics& metrics, int width);

/// The same, and then elided.
QString fitted(const QString& name, const QFontMetrics& metrics, int width);

} // namespace tidemark
