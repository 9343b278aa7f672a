// Colours and type, for the light and the dark look.
#pragma once

#include "model/analysis/diagnosis/finding.h"
#include "model/analysis/wording/banner.h"

#include <QColor>
#include <QFont>

namespace tidemark {

struct Theme {
    bool dark = false;
    QColor background;
    QColor panel;
    QColor aside;
    QColor border;
    QColor grid;
    QColor text;
    QColor muted;
    QColor accent;
    QColor alarm;
    QColor warning;
    QColor good;
    QColor restart;
    QColor selected;

    static const Theme& named(bool dark);
    /// The one that applyTheme() last gave the application.
    static const Theme& current();

    /// Palette entries that stand for the rest of the groups, and for what belongs to none.
    static constexpr int kOther = -1;
    static constexpr int kUnattributed = -2;
    static constexpr int kColours = 9;
    /// Distinguishable with the common forms of colour blindness.
    QColor series(int index) const;
    QColor of(FindingKind kind) const;
    /// The background, with a little of this colour.
    QColor tint(const QColor& colour, double strength = 0.12) const;
};

void applyTheme(bool dark);
QColor faded(QColor colour, double opacity);

QColor Theme::* colourOf(Banner::Sign sign);

QFont textFont();
QFont codeFont(QFont beside);
QFont scaled(QFont font, double scale, bool bold = false);

} // namespace tidemark
