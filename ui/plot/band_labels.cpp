#include "ui/plot/band_labels.h"

#include <QPainter>
#include <QRegularExpression>

namespace tidemark {

QString fitted(QString name, const QFontMetrics& metrics, int width) {
    static const QRegularExpression package(R"(^\w+\.(?=[\w.]+($|[ (\[])))");
    while (metrics.horizontalAdvance(name) > width && name.contains(package))
        name.remove(package);
    return metrics.elidedText(name, name.contains(':') ? Qt::ElideMiddle : Qt::ElideRight, width);
}

int labelWidthOf(const Frame& frame, int width) {
    const QFontMetrics metrics(frame.font);
    int longest = 0;
    for (const Band& band : frame.scene->bands)
        longest = std::max(longest, metrics.horizontalAdvance(band.name) + 2 * frame.line);
    return std::min(longest, width * 27 / 100);
}

std::vector<BandLabel> placeBandLabels(const Frame& frame) {
    const Scene& scene = *frame.scene;
    const int height = frame.line + 3;
    Time end = frame.time.from;
    for (const Band& band : scene.bands)
        end = std::max(end, std::min({band.series.end(), frame.time.to, scene.steady.to}));
    // Just before the end, since the very last reading may be of a program that is leaving.
    end -= (end - frame.time.from) / 100;

    std::vector<BandLabel> labels;
    auto stacked = double(scene.zero.value_or(0));
    int floor = frame.plot.bottom() + height / 2;
    for (const Band& band : scene.bands) {
        const auto size = double(band.series.valueAt(end).value_or(0));
        const int middle = std::min(int(frame.y(stacked + size / 2)), floor - height / 2);
        stacked += size;
        if (band.series.empty() || (std::ssize(labels) + 1) * height > frame.plot.height() + 2 * height)
            continue;
        const QRect box(frame.plot.right() + 5, middle - height / 2, frame.margin - 8, height);
        labels.push_back({&band, fitted(band.name, QFontMetrics(frame.font), box.width() - frame.line - 2), box});
        floor = box.top();
    }
    int ceiling = frame.markers.top();
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
        label->box.moveTop(std::max(label->box.top(), ceiling));
        ceiling = label->box.bottom() + 1;
    }
    return labels;
}

void paintBandLabels(QPainter& painter, const Frame& frame) {
    for (const auto& [band, text, box] : frame.labels) {
        const bool marked = band->name == frame.viewport.hovered || band->name == frame.viewport.chosen;
        painter.setPen(marked ? QPen(frame.theme->accent) : QPen(Qt::NoPen));
        painter.setBrush(faded(frame.theme->accent, marked ? 0.10 : 0));
        painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4);
        const double side = frame.line * 0.5;
        painter.fillRect(QRectF(box.left() + 4, box.top() + (box.height() - side) / 2, side, side),
                         frame.theme->series(band->colour));
        painter.setPen(band->colour < 0 ? frame.theme->muted : frame.theme->text);
        painter.drawText(box.adjusted(frame.line, 0, 0, 0), Qt::AlignVCenter | Qt::TextSingleLine, text);
    }
}

const Band* bandAt(const Frame& frame, QPoint position) {
    for (const BandLabel& label : frame.labels)
        if (label.box.contains(position))
            return label.band;
    auto stacked = double(frame.scene->zero.value_or(0));
    if (!frame.plot.contains(position) || frame.scene->bandsAsLines || position.y() > frame.y(stacked))
        return nullptr;
    for (const Band& band : frame.scene->bands) {
        stacked += double(band.series.valueAt(frame.timeAt(position.x())).value_or(0));
        if (position.y() > frame.y(stacked))
            return &band;
    }
    return nullptr;
}

} // namespace tidemark
