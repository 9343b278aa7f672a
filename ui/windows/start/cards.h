// The start page's large buttons: one for each example, and one for each way to open something.
#pragma once

#include "ui/state/examples.h"
#include "ui/state/latest_job.h"

#include <QGridLayout>
#include <QPushButton>

namespace tidemark {

/// A title with a line below it, beside an icon or, without one, beneath a thumbnail.
class Card : public QAbstractButton {
    Q_OBJECT

public:
    Card(const QString& title, QString detail, const QString& icon = {});

    void setThumbnail(Thumbnail thumbnail);
    bool hasThumbnail() const { return !m_thumbnail.line.empty(); }

protected:
    void paintEvent(QPaintEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    QString m_detail;
    Thumbnail m_thumbnail;
};

/// As many as fit in one row, or all of them.
class ExampleCards : public QWidget {
    Q_OBJECT

public:
    ExampleCards();

Q_SIGNALS:
    void chosen(const tidemark::Example& example);
    void unfolded(bool all);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void showEvent(QShowEvent* event) override;

private:
    void arrange();
    void drawNext();

    std::vector<Card*> m_cards;
    QGridLayout* m_grid = new QGridLayout;
    QPushButton* m_all = nullptr;
    LatestJob m_job;
};

} // namespace tidemark
