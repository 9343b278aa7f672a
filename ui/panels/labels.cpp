#include "ui/panels/labels.h"

#include "ui/state/qt_text.h"

#include <QStyle>

namespace tidemark {

QLabel* plainLabel(const QString& text, const char* tone) {
    auto* label = new QLabel(text);
    label->setTextFormat(Qt::PlainText);
    label->setProperty("tone", tone);
    return label;
}

QLabel* headingLabel(const QString& text, double scale) {
    QLabel* label = plainLabel(text);
    QFont font = label->font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setBold(true);
    label->setFont(font);
    return label;
}

void setTone(QLabel& label, const char* tone) {
    if (label.property("tone").toString() == tone)
        return;
    label.setProperty("tone", tone);
    label.style()->polish(&label);
}

QWidget* makeRule(Qt::Orientation orientation) {
    auto* rule = new QFrame;
    rule->setProperty("rule", true);
    orientation == Qt::Horizontal ? rule->setFixedHeight(1) : rule->setFixedWidth(1);
    return rule;
}

ElidedLabel::ElidedLabel() {
    setTextFormat(Qt::PlainText);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
}

void ElidedLabel::setFullText(const QString& text) {
    m_text = text;
    setText(fontMetrics().elidedText(text, Qt::ElideRight, width()));
    setToolTip(this->text() == text ? QString() : plainToolTip(text));
}

void ElidedLabel::resizeEvent(QResizeEvent*) {
    setFullText(m_text);
}

} // namespace tidemark
