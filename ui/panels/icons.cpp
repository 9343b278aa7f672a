#include "ui/panels/icons.h"

#include <QFile>
#include <QIconEngine>
#include <QPainter>
#include <QSvgRenderer>

namespace tidemark {
namespace {

class DrawnIcon : public QIconEngine {
public:
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }
};

class ThemedIcon : public DrawnIcon {
public:
    ThemedIcon(QString name, QColor Theme::* colour) : m_name(std::move(name)), m_colour(colour) {}

    QIconEngine* clone() const override { return new ThemedIcon(m_name, m_colour); }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State) override {
        const QColor colour = mode == QIcon::Disabled ? Theme::current().border : Theme::current().*m_colour;
        if (QFile file(":/icons/" + m_name + ".svg"); file.open(QIODevice::ReadOnly))
            QSvgRenderer(file.readAll().replace("currentColor", colour.name().toLatin1())).render(painter, area);
    }

private:
    QString m_name;
    QColor Theme::* m_colour;
};

class Swatch : public DrawnIcon {
public:
    explicit Swatch(const QColor& colour) : m_colour(colour) {}

    QIconEngine* clone() const override { return new Swatch(m_colour); }

    void paint(QPainter* painter, const QRect& area, QIcon::Mode, QIcon::State) override {
        painter->save();
        painter->setRenderHint(QPainter::Antialiasing);
        painter->setPen(Qt::NoPen);
        painter->setBrush(m_colour);
        const double inset = area.width() / 5.0;
        painter->drawRoundedRect(QRectF(area).adjusted(inset, inset, -inset, -inset), 25, 25, Qt::RelativeSize);
        painter->restore();
    }

private:
    QColor m_colour;
};

} // namespace

QIcon iconNamed(const QString& name, QColor Theme::* colour) {
    return QIcon(new ThemedIcon(name, colour));
}

QIcon swatchOf(const QColor& colour) {
    return QIcon(new Swatch(colour));
}

QIcon iconOf(Banner::Sign sign) {
    static constexpr std::array kIcons{"open", "calm", "good", "filling", "stepped", "rising", "dead", "peaked"};
    return iconNamed(kIcons.at(std::size_t(sign)), colourOf(sign));
}

} // namespace tidemark
