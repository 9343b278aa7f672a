#include "ui/plot/band_labels.h"
#include "model/analysis/holders/groups.h"
#include "ui/state/fitted_names.h"

#include <QPainter>

namespace tidemark {

int labelWidthOf(const Frame& frame, int width) {
    const QFontMetrics metrics(scaled(frame.font, 1, true));
    int longest = metrics.horizontalAdvance(frame.scene->zero ? frame.scene->metricLabel : "");
    for (const Band& band : frame.scene->bands)
        longest = std::max({longest, metrics.horizontalAdvance(band.name), metrics.horizontalAdvance(kNotAttributed)});
    for (const Curve& curve : frame.scene->curves)
        longest = std::max(longest, metrics.horizontalAdvance(curve.name));
    return std::min(longest + 2 * frame.line, width * 23 / 100);
}

std::vector<BandLabel> placeBandLabels(const Frame& frame) {
    const Scene& scene = *frame.scene;
    // Just before the end, since the very last reading may be of a program that is leaving.
    Time end = std::clamp(std::min(scene.mainSeries().end(), scene.steady.to), frame.time.from, frame.time.to);
    end -= (end - frame.time.from) / 100;

    std::multimap<double, BandLabel> bySize;
    auto stacked = double(scene.zero.value_or(0));
    const auto whole = double(scene.mainSeries().valueAt(end).value_or(0));
    for (const Band& band : scene.bands) {
        const auto size = double(band.series.valueAt(std::min(end, band.series.end())).value_or(0));
        if (!band.series.empty())
            bySize.insert({stacked + size / 2, {&band, band.name, frame.theme->series(band.colour)}});
        stacked += size;
    }
    if (!scene.bands.empty() && frame.y(stacked) - frame.y(whole) > frame.line)
        bySize.insert({(stacked + whole) / 2, {nullptr, kNotAttributed, frame.theme->series(Theme::kUnattributed)}});
    for (const Curve& curve : scene.curves) {
        const Series& last = *std::ranges::max_element(curve.pieces, {}, &Series::end);
        const auto size = double(last.valueAt(std::min(end, last.end())).value_or(0));
        bySize.insert({&curve == scene.curves.data() && scene.bandsUnderLine ? std::max(size, stacked) : size,
                       {nullptr, curve.name, frame.colourOf(curve), true}});
    }

    const int height = std::min<int>(frame.line + 2, frame.plot.height() / std::max<std::size_t>(1, bySize.size()));
    std::vector<BandLabel> labels;
    int floor = frame.plot.bottom();
    for (auto& [size, label] : bySize) {
        const int middle = std::min(int(frame.y(size)), floor - height / 2);
        label.box =
            QRect(frame.plot.right() + frame.line / 2, middle - height / 2, frame.margin - frame.line * 3 / 4, height);
        label.text = fitted(label.text, QFontMetrics(scaled(frame.font, 1, true)), label.box.width() - frame.line);
        floor = label.box.top();
        labels.push_back(label);
    }
    int ceiling = frame.plot.top();
    for (auto label = labels.rbegin(); label != labels.rend(); ++label) {
        label->box.moveTop(std::max(label->box.top(), ceiling));
        ceiling = label->box.bottom() + 1;
    }
    return labels;
}

void paintBandLabels(QPainter& painter, const Frame& frame) {
    for (const auto& [band, text, colour, ofLine, box] : frame.labels) {
        const double side = frame.line * 0.55;
        const double tall = ofLine ? 2 : side;
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawRoundedRect(QRectF(box.left(), box.top() + (box.height() - tall) / 2, side, tall), 1.5, 1.5);
        painter.setFont(scaled(frame.font, 1, band && band->name == frame.viewport.chosen));
        painter.setPen(!band || band->colour < 0              ? frame.theme->muted
                       : band->name == frame.viewport.hovered ? frame.theme->accent
                                                              : frame.theme->text);
        painter.drawText(box.adjusted(frame.line * 7 / 8, 0, 0, 0),
                         Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, text);
    }
    painter.setFont(frame.font);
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
