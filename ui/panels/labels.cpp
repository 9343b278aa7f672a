#include "ui/panels/labels.h"

#include "ui/state/qt_text.h"
#include "ui/state/theme.h"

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
    label->setFont(scaled(label->font(), scale, true));
    return label;
}

void setTone(QLabel& label, const char* tone) {
    if (label.property("tone").toString() == tone)
        return;
    label.setProperty("tone", tone);
    label.style()->polish(&label);
}

QPushButton* linkButton(const QString& name, const QString& text) {
    auto* button = new QPushButton(text);
    button->setObjectName(name);
    button->setProperty("link", true);
    button->setCursor(Qt::PointingHandCursor);
    return button;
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
