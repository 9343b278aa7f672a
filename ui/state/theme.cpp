#include "ui/state/theme.h"

#include <QApplication>
#include <QPainter>
#include <QPalette>
#include <QProxyStyle>
#include <QStyleOption>
#include <QToolTip>

namespace tidemark {
namespace {

/// Fusion derives its outlines by darkening the window's colour, which leaves none in a dark theme.
class OutlinedStyle : public QProxyStyle {
public:
    explicit OutlinedStyle(const Theme& theme) : QProxyStyle("Fusion"), m_theme(theme) {}

    void drawPrimitive(PrimitiveElement element, const QStyleOption* option, QPainter* painter,
                       const QWidget* widget) const override {
        QProxyStyle::drawPrimitive(element, option, painter, widget);
        if (!m_theme.dark || (element != PE_IndicatorCheckBox && element != PE_Frame && element != PE_PanelMenu))
            return;
        const bool focused = option->state.testFlag(State_HasFocus);
        painter->save();
        painter->setBrush(Qt::NoBrush);
        painter->setPen(element != PE_IndicatorCheckBox ? m_theme.border : focused ? m_theme.accent : m_theme.muted);
        painter->drawRect(QRectF(option->rect).adjusted(0.5, 0.5, -0.5, -0.5));
        painter->restore();
    }

    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* returned) const override {
        return hint == SH_DialogButtonBox_ButtonsHaveIcons ? 0 : QProxyStyle::styleHint(hint, option, widget, returned);
    }

private:
    const Theme& m_theme;
};

} // namespace

const Theme& Theme::named(bool dark) {
    static const Theme light{false,     "#ffffff", "#f5f7fa", "#d9dee6", "#eceff3", "#1b2433",
                             "#5b677a", "#0b6cb0", "#c0362c", "#c25400", "#00805e"};
    static const Theme night{true,      "#161b22", "#1e252e", "#343e4b", "#262e39", "#e3e8ef",
                             "#9aa6b6", "#5cb3f0", "#ff7b72", "#f0a050", "#3fc79a"};
    return dark ? night : light;
}

const Theme& Theme::current() {
    return named(QApplication::palette().color(QPalette::Base).lightness() < 128);
}

QColor Theme::series(int index) const {
    // The colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
    static const QColor colours[kColours] = {"#e69f00", "#56b4e9", "#009e73", "#cc79a7", "#3f7fc4",
                                             "#d55e00", "#b5b02f", "#44aa99", "#9a6fd0"};
    if (index < 0)
        return index == kOther ? QColor(dark ? "#6b7787" : "#98a2b3") : QColor(dark ? "#39424e" : "#d8dde5");
    return colours[index % kColours];
}

QColor Theme::of(FindingKind kind) const {
    switch (kind) {
    case FindingKind::OomKill:
    case FindingKind::LimitApproach:
    case FindingKind::Killed:
    case FindingKind::AllocationFailed:
    case FindingKind::Growth:
        return alarm;
    case FindingKind::Plateau:
        return good;
    case FindingKind::Sawtooth:
    case FindingKind::Notch:
        return accent;
    default:
        return warning;
    }
}

QColor faded(QColor colour, double opacity) {
    colour.setAlphaF(float(opacity));
    return colour;
}

void applyTheme(bool dark) {
    const Theme& theme = Theme::named(dark);
    QApplication::setStyle(new OutlinedStyle(theme));
    QPalette palette(theme.panel, theme.panel);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, theme.text);
        palette.setColor(QPalette::Disabled, role, faded(theme.muted, 0.65));
    }
    palette.setColor(QPalette::Base, theme.background);
    palette.setColor(QPalette::ToolTipBase, theme.background);
    palette.setColor(QPalette::AlternateBase, theme.panel);
    palette.setColor(QPalette::PlaceholderText, theme.muted);
    palette.setColor(QPalette::Highlight, dark ? QColor("#24507a") : QColor("#cfe4f6"));
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Link, theme.accent);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    qApp->setStyleSheet(QStringLiteral(R"(
        QPushButton { border: 1px solid %1; border-radius: 6px; padding: 6px 11px; background: %2; }
        QPushButton:hover:enabled, QPushButton:focus { border-color: %3; }
        QToolButton[quiet="true"], QWidget[segments="true"] QToolButton {
            border: 1px solid transparent; border-radius: 5px; padding: 2px 4px; }
        QToolButton::menu-indicator { image: none; width: 0; }
        QWidget[segments="true"] { background: %8; border-radius: 7px; }
        QWidget[segments="true"] QToolButton:checked { background: %2; border-color: %1; }
        QToolButton[quiet="true"]:hover:enabled, QWidget[segments="true"] QToolButton:hover:enabled { border-color: %1; }
        QToolButton[quiet="true"]:focus, QWidget[segments="true"] QToolButton:focus { border-color: %3; }
        QListWidget#Runs, QTextBrowser#Inspector { background: %5; }
        QFrame[rule="true"] { background: %1; }
        QPushButton[primary="true"]:enabled { background: %3; border-color: %3; color: %2; font-weight: bold; }
        QPushButton[primary="true"]:focus { border-color: %6; }
        QLineEdit { border: 1px solid %1; border-radius: 5px; padding: 4px 6px; background: %2; }
        QLineEdit:focus { border-color: %3; }
        QTabWidget::pane { border: 0; border-top: 1px solid %1; }
        QTabBar::tab { padding: 7px 10px; color: %4; border-bottom: 2px solid transparent; }
        QTabBar::tab:selected { color: %3; border-bottom-color: %3; }
        QHeaderView::section { background: %2; color: %4; border: 0; border-bottom: 1px solid %1; padding: 4px 14px 4px 6px; }
        QMenuBar { padding: 2px 0; }
        QScrollBar { background: transparent; }
        QScrollBar:vertical { width: 10px; }
        QScrollBar:horizontal { height: 10px; }
        QScrollBar::handle { background: %1; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 6px; }
        QScrollBar::handle:hover { background: %4; }
        QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
        QScrollBar::add-page, QScrollBar::sub-page { background: none; }
        QSplitter::handle { background: %1; }
        QStatusBar { border-top: 1px solid %1; }
        QStatusBar::item { border: 0; }
        QLabel[tone="muted"] { color: %4; }
        QLabel[tone="alarm"] { color: %7; }
        QWidget[surface="true"] { background: %2; }
    )")
                            .arg(theme.border.name(), theme.background.name(), theme.accent.name(), theme.muted.name(),
                                 theme.panel.name(), theme.text.name(), theme.alarm.name(), theme.grid.name()));
}

} // namespace tidemark
