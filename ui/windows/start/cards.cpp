#include "ui/windows/start/cards.h"

#include "ui/panels/icons.h"
#include "ui/panels/labels.h"

#include <QKeyEvent>
#include <QPainter>
#include <QTimer>

namespace tidemark {
namespace {

void paintThumbnail(QPainter& painter, const QRectF& box, const Thumbnail& thumbnail) {
    const Theme& theme = Theme::current();
    const auto curveOf = [&](const std::vector<double>& heights) {
        QPolygonF points;
        for (const double height : heights)
            points << QPointF(box.left() + box.width() * double(points.size()) / double(heights.size() - 1),
                              box.bottom() - box.height() * height);
        return points;
    };
    const auto fill = [&](const std::vector<double>& heights, const QColor& colour) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawPolygon(curveOf(heights) << box.bottomRight() << box.bottomLeft());
    };
    fill(thumbnail.line,
         thumbnail.bands.empty() ? theme.tint(theme.series(1), 0.6) : theme.series(Theme::kUnattributed));
    for (std::size_t band = thumbnail.bands.size(); band-- > 0;)
        fill(thumbnail.bands[band], theme.series(int(band)));
    fill(thumbnail.second, faded(theme.series(2), 0.35));
    painter.setPen(QPen(theme.series(2), 1.3));
    painter.drawPolyline(curveOf(thumbnail.second));
    painter.setPen(QPen(theme.text, 1.1));
    painter.drawPolyline(curveOf(thumbnail.line));
}

} // namespace

Card::Card(const QString& title, QString detail, const QString& icon) : m_detail(std::move(detail)) {
    setText(title);
    setAccessibleDescription(m_detail);
    if (!icon.isEmpty())
        setIcon(iconNamed(icon, &Theme::accent));
    setFixedHeight(fontMetrics().height() * (icon.isEmpty() ? 37 : 15) / 4);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
}

void Card::setThumbnail(Thumbnail thumbnail) {
    m_thumbnail = std::move(thumbnail);
    update();
}

void Card::keyPressEvent(QKeyEvent* event) {
    event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter ? click() : QAbstractButton::keyPressEvent(event);
}

void Card::paintEvent(QPaintEvent*) {
    const Theme& theme = Theme::current();
    const int line = fontMetrics().height();
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(hasFocus() || underMouse() ? theme.accent : theme.border);
    painter.setBrush(theme.background);
    painter.drawRoundedRect(QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5), 8, 8);

    QRect text = rect().adjusted(line * 3 / 4, line * 3 / 4, -line * 3 / 4, -line * 3 / 4);
    if (icon().isNull()) {
        if (hasThumbnail())
            paintThumbnail(painter, QRectF(text).adjusted(0, 0, 0, -4 * line), m_thumbnail);
        text.setTop(text.bottom() - line * 7 / 2);
    } else {
        const QRect square(text.topLeft(), QSize(text.height(), text.height()));
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme.selected);
        painter.drawRoundedRect(square, 7, 7);
        icon().paint(&painter, square.adjusted(line / 2, line / 2, -line / 2, -line / 2));
        text.setLeft(square.right() + line * 3 / 4);
    }
    painter.setFont(scaled(font(), 1, true));
    painter.setPen(theme.text);
    painter.drawText(text.adjusted(0, 0, 0, -line), Qt::TextWordWrap, this->text());
    painter.setFont(scaled(font(), 0.9));
    painter.setPen(theme.muted);
    painter.drawText(text, Qt::AlignBottom, painter.fontMetrics().elidedText(m_detail, Qt::ElideRight, text.width()));
}

ExampleCards::ExampleCards() : m_all(linkButton("allExamples")) {
    m_all->setCheckable(true);
    auto* heading = new QHBoxLayout;
    heading->addWidget(headingLabel("Examples"), 1);
    heading->addWidget(m_all);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(20, 12, 20, 16);
    column->addLayout(heading);
    column->addLayout(m_grid);
    column->addStretch();
    m_grid->setSpacing(12);
    for (const Example& example : kExamples) {
        Card* card = m_cards.emplace_back(new Card(example.title, example.topic));
        card->setObjectName(example.after ? QString("%1 %2").arg(example.file, example.after) : example.file);
        card->setParent(this);
        connect(card, &Card::clicked, this, [this, &example] { Q_EMIT chosen(example); });
    }
    connect(m_all, &QPushButton::toggled, this, [this](bool all) {
        Q_EMIT unfolded(all);
        arrange();
    });
    arrange();
}

void ExampleCards::resizeEvent(QResizeEvent*) {
    arrange();
}

void ExampleCards::showEvent(QShowEvent*) {
    // Not at once, since the page may only be showing until a file has opened.
    QTimer::singleShot(300ms, this, &ExampleCards::drawNext);
}

void ExampleCards::arrange() {
    const int columns = std::clamp(width() / (12 * fontMetrics().height()), 1, 7);
    for (int i = 0; i < std::ssize(m_cards); ++i) {
        m_grid->removeWidget(m_cards[i]);
        m_cards[i]->setVisible(i < columns || m_all->isChecked());
        m_grid->setColumnStretch(i, i < columns ? 1 : 0);
        if (!m_cards[i]->isHidden())
            m_grid->addWidget(m_cards[i], i / columns, i % columns);
    }
    m_all->setText(m_all->isChecked() ? "‹ Fewer" : QString("All %1 examples ›").arg(m_cards.size()));
    if (m_cards.front()->hasThumbnail())
        drawNext();
}

void ExampleCards::drawNext() {
    const auto card =
        std::ranges::find_if(m_cards, [](const Card* each) { return each->isVisible() && !each->hasThumbnail(); });
    if (card == m_cards.end() || m_job.busy())
        return;
    m_job.request([this, index = std::size_t(card - m_cards.begin())](const std::stop_token&) {
        return [this, index, thumbnail = thumbnailOf(kExamples.at(index))] {
            m_cards[index]->setThumbnail(thumbnail);
            drawNext();
        };
    });
}

} // namespace tidemark
