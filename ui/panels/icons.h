// The one set of icons, drawn from SVG at any scale and in the theme's colours.
#pragma once

#include "model/analysis/wording/banner.h"
#include "ui/state/theme.h"

#include <QIcon>

namespace tidemark {

QIcon iconNamed(const QString& name, QColor Theme::* colour = &Theme::muted);
/// A square. Given a plain colour, a view would make a pixmap at each paint, and Qt's cache would keep them all.
QIcon swatchOf(const QColor& colour);

QIcon iconOf(Banner::Sign sign);

} // namespace tidemark
