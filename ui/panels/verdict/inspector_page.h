// Lays a page out for the inspector, as HTML in which all of the user's text is escaped.
#pragma once

#include "ui/state/inspection.h"
#include "ui/state/theme.h"

#include <QImage>

namespace tidemark {

struct LaidOutPage {
    struct CopyStack {
        QString text;
    };
    /// A link's address is its place here. A frame is to be opened in an editor.
    using Target = std::variant<Subject, CopyStack, ShownFrame>;

    QString html;
    std::vector<Target> targets;
};

LaidOutPage layOutPage(const Inspected& inspected, const Theme& theme, const QFont& font, int width);

/// The picture that one of its `img` elements names.
QImage barNamed(const QUrl& name, double pixelRatio);

} // namespace tidemark
