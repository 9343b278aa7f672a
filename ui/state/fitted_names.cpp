#include "ui/state/fitted_names.h"

#include <QRegularExpression>

namespace tidemark {

QString withoutPackages(QString name, const QFontMetrics& metrics, int width) {
    static const QRegularExpression folders(R"([^\s"'\[]+/(?=[^\s/]+:\d+$))");
    static const QRegularExpression package(R"(^\.?\w+\.(?=[\w.]+($|[ (\[])))");
    for (const QRegularExpression* part : {&folders, &package})
        while (metrics.horizontalAdvance(name) > width && name.contains(*part))
            name.remove(*part);
    return name;
}

QString fitted(const QString& name, const QFontMetrics& metrics, int width) {
    return metrics.elidedText(withoutPackages(name, metrics, width),
                              name.contains(':') ? Qt::ElideMiddle : Qt::ElideRight, width);
}

} // namespace tidemark
