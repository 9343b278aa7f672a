// The top of a run or a comparison: its name, the badge, the figures, one sentence and the next step.
#pragma once

#include "model/analysis/wording/banner.h"
#include "ui/panels/labels.h"

#include <QBoxLayout>
#include <QPushButton>

namespace tidemark {

/// No part of it moves or changes its height when the text changes.
class BannerView : public QWidget {
    Q_OBJECT

public:
    BannerView();

    void show(const QString& title, const QString& subtitle, const Banner& banner);
    void offerNextStep(const QString& text, const QString& icon, const QString& help);
    /// Adds a button to the left of the others. It is visible while the action is.
    void addButton(QAction* action);

Q_SIGNALS:
    void groupClicked(Dimension dimension, const QString& name);
    void nextStepClicked();

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    class Figures;

    void fitSentence();

    Banner m_banner;
    QLabel* m_title = headingLabel({}, 1.2);
    ElidedLabel* m_subtitle = new ElidedLabel;
    QHBoxLayout* m_buttons = new QHBoxLayout;
    Figures* m_figures;
    QPushButton* m_next = new QPushButton;
    QLabel* m_sentence = new QLabel;
};

} // namespace tidemark
