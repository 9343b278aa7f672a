// Labels that show text as text, whatever it looks like.
#pragma once

#include <QLabel>
#include <QPushButton>

namespace tidemark {

/// `tone` is "muted", "good" or "alarm", for the style sheet.
QLabel* plainLabel(const QString& text = {}, const char* tone = nullptr);
QLabel* headingLabel(const QString& text, double scale = 1.1);
void setTone(QLabel& label, const char* tone);

/// It looks like a link.
QPushButton* linkButton(const QString& name, const QString& text = {});

/// A line of one pixel between two parts.
QWidget* makeRule(Qt::Orientation orientation);

/// One line that ends in an ellipsis instead of widening the window.
class ElidedLabel : public QLabel {
public:
    ElidedLabel();
    void setFullText(const QString& text);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    QString m_text;
};

} // namespace tidemark
