// Where each part of a timeline goes, and how times and sizes map to pixels.
#pragma once

#include "ui/state/scene.h"
#include "ui/state/theme.h"

#include <QFont>
#include <QRect>

namespace tidemark {

struct LegendEntry {
    enum class Symbol { Line, Dashes, Area, Marker };

    QString text;
    Symbol symbol = Symbol::Line;
    QColor colour;
    FindingKind kind{};
    QRect box;
};

/// The name of a band or of a curve, beside its end.
struct BandLabel {
    const Band* band = nullptr;
    QString text;
    QColor colour;
    bool ofLine = false;
    QRect box{};
};

using TrackRow = std::vector<const Track*>;
QString nameOf(const TrackRow& tracks);
QString noteOn(const TrackRow& tracks);

struct Frame {
    const Scene* scene = nullptr;
    const Theme* theme = nullptr;
    QFont font;
    int line = 0; ///< The height of a line of text, from which all distances follow.
    Viewport viewport;
    TimeRange time;
    double lowest = 0;
    double highest = 1;

    std::vector<LegendEntry> legend;
    std::vector<BandLabel> labels;
    std::vector<TrackRow> shownTracks;
    std::vector<const LaneRow*> shownLanes;
    std::shared_ptr<const LaneRow> moreLanes; ///< The last of those, if it stands for the rows that have no room.
    bool standalone = false;
    int margin = 0; ///< To the right of the plot.
    QRect markers;
    QRect plot;
    QRect spans; ///< Up to three rows, for those that nest.
    QRect tracks;
    QRect lanes;
    QRect overview; ///< Empty in a picture, and unless the view is zoomed.

    double x(Time moment) const {
        return plot.left() + toSeconds(moment - time.from) / toSeconds(time.length()) * plot.width();
    }
    double y(double bytes) const { return plot.bottom() + 1 - (bytes - lowest) / (highest - lowest) * plot.height(); }
    Time timeAt(double pixel) const {
        return time.from + fromSeconds((pixel - plot.left()) / plot.width() * toSeconds(time.length()));
    }
    int laneHeight() const { return line + 3; }
    QColor colourOf(const Curve& curve) const;
    /// Paler if the pointer is on another band.
    QColor colourOf(const Band& band) const;

    /// With a sign in a difference.
    QString sizeText(Bytes value) const;
    bool showsClock() const { return scene->startedAt && viewport.clockTime.value_or(scene->dated); }
    /// As the x axis shows it.
    QString timeText(Time moment, Time resolution) const;
    /// The same frame, showing the whole run in the overview's rectangle.
    Frame ofOverview() const;
};

/// A `standalone` picture has no overview.
Frame layOut(const Scene& scene, const Viewport& viewport, const Theme& theme, const QFont& font, QSize size,
             bool standalone);

/// The range, moved and limited so that it lies within the scene.
TimeRange keptWithin(const Scene& scene, TimeRange range);

struct AxisTicks {
    QList<double> positions;
    QList<QString> labels;
    QString title;
};
AxisTicks timeTicks(const Frame& frame);
AxisTicks sizeTicks(const Frame& frame);

} // namespace tidemark
