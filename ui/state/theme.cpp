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
    static const Theme light{false,     "#ffffff", "#f5f6f8", "#fbfbfc", "#e2e5ea", "#eef0f3", "#1c2330",
                             "#667085", "#0b62c4", "#c4372b", "#b26a00", "#15803d", "#7a3db8", "#eaf2fd"};
    static const Theme night{true,      "#14181f", "#1b2029", "#181d25", "#2f3744", "#232a35", "#e4e8ef",
                             "#98a2b3", "#62a8f5", "#ff8077", "#f0b050", "#4fca8b", "#bd97ee", "#1d2f47"};
    return dark ? night : light;
}

const Theme& Theme::current() {
    return named(QApplication::palette().color(QPalette::Base).lightness() < 128);
}

QColor Theme::series(int index) const {
    // After the colour-blind-safe sets of Okabe and Ito, and of Paul Tol.
    static const QColor colours[kColours] = {"#e8843c", "#5ca8df", "#58b592", "#cc79a7", "#3f7fc4",
                                             "#d9b93c", "#a3d9c1", "#b07d5a", "#9a7fd6"};
    if (index < 0)
        return index == kOther ? QColor(dark ? "#566073" : "#c6ccd6") : QColor(dark ? "#2a313c" : "#e6e9ee");
    return colours[index % kColours];
}

QColor Theme::of(FindingKind kind) const {
    switch (kind) {
    case FindingKind::OomKill:
    case FindingKind::HeapFull:
    case FindingKind::Killed:
    case FindingKind::AllocationFailed:
    case FindingKind::Growth:
        return alarm;
    case FindingKind::Restart:
        return restart;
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

QColor Theme::tint(const QColor& colour, double strength) const {
    const auto mixed = [&](float paper, float ink) { return std::lerp(paper, ink, float(strength)); };
    return QColor::fromRgbF(mixed(background.redF(), colour.redF()), mixed(background.greenF(), colour.greenF()),
                            mixed(background.blueF(), colour.blueF()));
}

QColor Theme::* colourOf(Banner::Sign sign) {
    static constexpr std::array kColours{&Theme::muted,  &Theme::good,  &Theme::good,  &Theme::warning,
                                         &Theme::accent, &Theme::alarm, &Theme::alarm, &Theme::accent};
    return kColours.at(std::size_t(sign));
}

QFont textFont() {
    static const QFont desktop = QApplication::font();
    QFont font = desktop;
    font.setFamilies({"Inter", desktop.family()});
    font.setPointSizeF(std::max(10.0, desktop.pointSizeF() * 0.95));
    return font;
}

QFont codeFont(QFont beside) {
    beside.setFamilies({"JetBrains Mono", "monospace"});
    beside.setStyleHint(QFont::Monospace, QFont::PreferNoShaping); // Ligatures would change how code reads.
    return scaled(beside, 0.94);
}

QFont scaled(QFont font, double scale, bool bold) {
    font.pixelSize() > 0 ? font.setPixelSize(int(std::lround(font.pixelSize() * scale)))
                         : font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(bold ? QFont::DemiBold : QFont::Normal);
    return font;
}

void applyTheme(bool dark) {
    QApplication::setFont(textFont());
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
    palette.setColor(QPalette::Highlight, theme.selected);
    palette.setColor(QPalette::HighlightedText, theme.text);
    palette.setColor(QPalette::Link, theme.accent);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
    qApp->setStyleSheet(QStringLiteral(R"(
        QPushButton { border: 1px solid %1; border-radius: 6px; padding: 6px 12px; background: %2; }
        QPushButton:hover:enabled, QPushButton:focus { border-color: %3; }
        QPushButton[link="true"] { border-color: transparent; padding: 2px 4px; background: transparent; color: %3; }
        QPushButton[link="true"]:focus { border-color: %3; }
        QToolButton[quiet="true"], QWidget[segments="true"] QToolButton {
            border: 1px solid transparent; border-radius: 6px; padding: 3px 5px; }
        QToolButton::menu-indicator { image: none; width: 0; }
        QWidget[segments="true"] { background: %8; border-radius: 7px; }
        QWidget[segments="true"] QToolButton:checked { background: %2; border-color: %1; }
        QToolButton[quiet="true"]:hover:enabled, QWidget[segments="true"] QToolButton:hover:enabled { border-color: %1; }
        QToolButton[quiet="true"]:focus, QWidget[segments="true"] QToolButton:focus { border-color: %3; }
        QListWidget#Runs { background: %5; }
        QWidget[aside="true"] { background: %9; }
        QFrame[rule="true"] { background: %1; }
        QPushButton[primary="true"]:enabled { background: %3; border-color: %3; color: %2; font-weight: 600; }
        QPushButton[primary="true"]:focus { border-color: %6; }
        QLineEdit, QComboBox { border: 1px solid %1; border-radius: 6px; padding: 5px 6px; background: %2;
            selection-background-color: %3; selection-color: %2; }
        QComboBox { padding: 3px 8px; }
        QComboBox::drop-down { border: 0; width: 20px; }
        QComboBox::down-arrow { image: url(:/icons/down.svg); width: 12px; height: 12px; }
        QLineEdit:focus, QComboBox:focus { border-color: %3; }
        QTabWidget { background: %2; }
        QTabWidget::pane { border: 0; border-top: 1px solid %1; }
        QTabWidget::tab-bar { left: 10px; }
        QTabBar::tab { margin: 0 9px; padding: 8px 0; color: %4; border-bottom: 2px solid transparent; }
        QTabBar::tab:selected { color: %6; border-bottom-color: %3; }
        QTabBar::tab:selected:focus { color: %3; }
        QHeaderView::section { background: %2; color: %4; border: 0; padding: 4px 14px 4px 6px; }
        QTreeView::branch:has-children:closed { image: url(:/icons/right.svg); }
        QTreeView::branch:has-children:open { image: url(:/icons/down.svg); }
        QTreeView::branch:selected { background: palette(highlight); }
        QWidget#startAside { border-left: 1px solid %1; }
        QLabel#dropHere { border: 1px dashed %1; border-radius: 8px; padding: 6px; }
        QMenuBar { border-bottom: 1px solid %1; }
        QMenuBar::item { padding: 4px 9px; background: transparent; }
        QMenuBar::item:selected { background: palette(highlight); }
        QScrollBar { background: transparent; }
        QScrollBar:vertical { width: 10px; }
        QScrollBar:horizontal { height: 10px; }
        QScrollBar::handle { background: %1; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 6px; }
        QScrollBar::handle:hover { background: %4; }
        QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
        QScrollBar::add-page, QScrollBar::sub-page { background: none; }
        QSplitter::handle { background: %1; }
        QLabel[tone="muted"] { color: %4; }
        QLabel[tone="alarm"] { color: %7; }
        QLabel[tone="good"] { color: %10; }
        QWidget[surface="true"] { background: %2; }
    )")
                            .arg(theme.border.name(), theme.background.name(), theme.accent.name(), theme.muted.name(),
                                 theme.panel.name(), theme.text.name(), theme.alarm.name(), theme.grid.name(),
                                 theme.aside.name(), theme.good.name()));
}

} // namespace tidemark
