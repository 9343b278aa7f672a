#include "ui/panels/verdict/banner_view.h"

#include "ui/panels/icons.h"
#include "ui/state/fitted_names.h"
#include "ui/state/qt_text.h"

#include <QAction>
#include <QPainter>
#include <QTextDocument>
#include <QToolButton>

namespace tidemark {
namespace {

constexpr int kSentenceLines = 2;

/// No name is much wider than `widest`.
QString withLinks(const QString& text, const std::vector<Banner::Link>& links, const QFontMetrics& metrics,
                  int widest) {
    QString html;
    for (qsizetype at = 0; at < text.size();) {
        const auto link = std::ranges::find_if(links, [&](const Banner::Link& each) {
            return !each.name.empty() && QStringView(text).mid(at).startsWith(qs(each.name));
        });
        const QString piece = link == links.end() ? text.mid(at, 1) : qs(link->name);
        html +=
            link == links.end()
                ? piece.toHtmlEscaped()
                : QString("<a href='%1' style='text-decoration:none; font-family:\"JetBrains Mono\",monospace'>%2</a>")
                      .arg(QString::number(link - links.begin()),
                           withoutPackages(piece, metrics, widest).toHtmlEscaped());
        at += piece.size();
    }
    return html;
}

} // namespace

class BannerView::Figures : public QWidget {
public:
    explicit Figures(const Banner& banner) : m_banner(banner) {
        setObjectName("badge");
        setFixedHeight(fontMetrics().height() * 11 / 4 + 2);
    }

protected:
    void paintEvent(QPaintEvent*) override {
        const Theme& theme = Theme::current();
        const QColor colour = theme.*colourOf(m_banner.sign);
        const int line = fontMetrics().height();
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setFont(scaled(font(), 1.3, true));
        const QString word = qs(m_banner.badge);
        const QRect badge(0, 3, painter.fontMetrics().horizontalAdvance(word) + line * 3, height() - 5);
        painter.setPen(Qt::NoPen);
        painter.setBrush(theme.tint(colour, theme.dark ? 0.16 : 0.1));
        painter.drawRoundedRect(badge, 8, 8);
        iconOf(m_banner.sign).paint(&painter, QRect(line * 2 / 3, badge.center().y() - line / 2, line + 1, line + 1));
        painter.setPen(colour);
        painter.drawText(badge.adjusted(line * 2 + 2, 0, 0, 0), Qt::AlignVCenter, word);

        const QFont small = scaled(font(), 0.9, false);
        const QFont large = scaled(font(), width() > 36 * line ? 1.45 : 1.2, true);
        int left = badge.right() + line * 5 / 4;
        for (const auto& [label, value] : m_banner.figures) {
            const int span = std::max(QFontMetrics(small).horizontalAdvance(qs(label)),
                                      QFontMetrics(large).horizontalAdvance(qs(value)));
            if (left + span > width())
                break;
            painter.setFont(small);
            painter.setPen(theme.muted);
            painter.drawText(QRect(left, 2, span + 2, line), Qt::AlignVCenter, qs(label));
            painter.setFont(large);
            painter.setPen(theme.text);
            painter.drawText(QRect(left, line, span + 2, height() - line), Qt::AlignVCenter, qs(value));
            left += span + line * 5 / 4;
        }
    }

private:
    const Banner& m_banner;
};

BannerView::BannerView() : m_figures(new Figures(m_banner)) {
    m_title->setObjectName("title");
    m_subtitle->setProperty("tone", "muted");
    m_next->setObjectName("next");
    m_next->setProperty("primary", true);
    m_next->setFixedWidth(QFontMetrics(scaled(font(), 1, true)).horizontalAdvance("Run again and compare") + 52);
    m_next->hide();
    m_sentence->setObjectName("verdict");
    m_sentence->setFont(scaled(font(), 1.06, false));
    m_sentence->setTextFormat(Qt::RichText);
    m_sentence->setWordWrap(true);
    m_sentence->setAlignment(Qt::AlignTop);
    m_sentence->setTextInteractionFlags(Qt::TextBrowserInteraction);
    m_sentence->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_sentence->setFixedHeight((m_sentence->fontMetrics().lineSpacing() + 1) * kSentenceLines + 2);

    auto* top = new QHBoxLayout;
    top->addWidget(m_title);
    top->addSpacing(4);
    top->addWidget(m_subtitle, 1);
    top->addLayout(m_buttons);
    m_buttons->setSpacing(0);
    auto* middle = new QHBoxLayout;
    middle->addWidget(m_figures, 1);
    middle->addWidget(m_next);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(20, 8, 18, 6);
    column->setSpacing(5);
    column->addLayout(top);
    column->addLayout(middle);
    column->addWidget(m_sentence);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);

    connect(m_next, &QPushButton::clicked, this, &BannerView::nextStepClicked);
    connect(m_sentence, &QLabel::linkActivated, this, [this](const QString& number) {
        const Banner::Link link = m_banner.links.at(number.toUInt());
        Q_EMIT groupClicked(link.dimension, qs(link.group));
    });
}

void BannerView::show(const QString& title, const QString& subtitle, const Banner& banner) {
    m_banner = banner;
    m_title->setText(m_title->fontMetrics().elidedText(title, Qt::ElideMiddle, 24 * fontMetrics().height()));
    m_subtitle->setFullText(subtitle);
    QStringList figures;
    for (const auto& [label, value] : banner.figures)
        figures << qs(label).append(' ').append(qs(value));
    m_figures->setAccessibleName(qs(banner.badge));
    m_figures->setAccessibleDescription(figures.join(", "));
    m_figures->setToolTip(plainToolTip(figures.join('\n')));
    m_figures->update();
    fitSentence();
}

void BannerView::offerNextStep(const QString& text, const QString& icon, const QString& help) {
    m_next->setVisible(!text.isEmpty());
    m_next->setToolTip(plainToolTip(help));
    if (m_next->text() == text)
        return;
    m_next->setText(text);
    m_next->setIcon(iconNamed(icon, &Theme::background));
}

void BannerView::addButton(QAction* action) {
    auto* button = new QToolButton;
    button->setDefaultAction(action);
    button->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    button->setProperty("quiet", true);
    button->setFocusPolicy(Qt::TabFocus);
    button->setPopupMode(QToolButton::InstantPopup);
    m_buttons->insertWidget(0, button);
    button->setVisible(action->isVisible());
    connect(action, &QAction::visibleChanged, button, [action, button] { button->setVisible(action->isVisible()); });
}

void BannerView::resizeEvent(QResizeEvent*) {
    fitSentence();
}

/// Drops whole sentences from the end, and then words, until it fits. The inspector has all of it.
void BannerView::fitSentence() {
    const QString whole = qs(m_banner.sentence);
    QString text = whole;
    QTextDocument trial;
    trial.setDefaultFont(m_sentence->font());
    trial.setDocumentMargin(0);
    trial.setTextWidth(std::max(200, width() - 40));
    for (;;) {
        trial.setHtml(withLinks(text, m_banner.links, fontMetrics(), width() / 4));
        const qsizetype stop = text.lastIndexOf(". ");
        const qsizetype blank = text.lastIndexOf(' ');
        if (trial.size().height() <= m_sentence->height() || blank <= 0)
            break;
        text = stop > 0 ? text.left(stop + 1) : text.left(blank) + "…";
    }
    m_sentence->setText(withLinks(text, m_banner.links, fontMetrics(), width() / 4));
    m_sentence->setToolTip(text == whole ? QString() : plainToolTip(whole));
}

} // namespace tidemark
