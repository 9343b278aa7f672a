// Pictures that stand alone, drawn with the window's own code.
#pragma once

#include "model/analysis/wording/banner.h"
#include "model/formats/open_sides.h"
#include "ui/plot/flames.h"
#include "ui/state/compared_scenes.h"

#include <QImage>

namespace tidemark {

struct Heading {
    QString title;
    QString subtitle;
    QStringList verdicts;
    QString badge{}; ///< Before the title.
    Banner::Sign sign{};
};

Heading headingOf(const Comparison& comparison);

struct Picture {
    Heading heading;
    /// Fills the area below the heading. The painter has the picture's font.
    std::function<void(QPainter&, const QRect&, const Theme&)> paint;
};

// picture_kinds.cpp
Picture timelinePicture(const std::shared_ptr<const Scene>& scene, const Viewport& viewport);
Picture flamePicture(const Heading& heading, const Flames& flames);
/// `viewport` is on the common axis.
Picture comparisonPicture(const std::shared_ptr<const Comparison>& comparison, const ComparedScenes& shown,
                          const Viewport& viewport);
/// Returns where it ends. What does not fit in `area` is shortened or left out.
int paintHeading(QPainter& painter, QRect area, const Heading& heading, const Theme& theme, double titleScale);

struct PictureOptions {
    QSize size{1600, 900};
    double scale = 1; ///< Pixels for each unit of `size`.
    bool dark = false;
};

QImage imageOf(const Picture& picture, const PictureOptions& options);

/// The file's content, in the format that the name's ending asks for.
QByteArray encodePicture(const std::string& path, const Picture& picture, const PictureOptions& options);

} // namespace tidemark
