#include "ui/plot/picture.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "model/system/output_file.h"
#include "ui/plot/canvas.h"

#include <QApplication>
#include <QBuffer>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace tidemark {
namespace {

void paintPicture(QPaintDevice& device, const Picture& picture, const PictureOptions& options, double scale) {
    // The type grows with the picture, so that a large one stays readable when it is shown shrunk.
    QFont font = textFont();
    font.setPixelSize(std::clamp(std::min(options.size.width() / 100, options.size.height() / 56), 11, 160));
    const int line = QFontMetrics(font).height();
    const Theme& theme = Theme::named(options.dark);
    Canvas::paintOn(device, [&](QPainter& painter) {
        painter.scale(scale, scale);
        painter.setFont(font);
        QRect area({}, options.size);
        painter.fillRect(area, theme.background);
        area.setTop(
            paintHeading(painter,
                         QRect(line, line * 3 / 4, area.width() - 2 * line, std::max(area.height() / 4, 5 * line)),
                         picture.heading, theme, 1.25) +
            line / 4);
        picture.paint(painter, area, theme);
    });
}

} // namespace

QImage imageOf(const Picture& picture, const PictureOptions& options) {
    QImage image(options.size * options.scale, QImage::Format_RGB32);
    if (image.isNull() || std::max(image.width(), image.height()) > 32'000)
        throw Error("a picture of that size cannot be drawn", "Choose a smaller one.");
    image.fill(Theme::named(options.dark).background);
    paintPicture(image, picture, options, options.scale);
    image.setText("Title", picture.heading.title);
    image.setText("Description", picture.heading.verdicts.join('\n'));
    return image;
}

QByteArray encodePicture(const std::string& path, const Picture& picture, const PictureOptions& options) {
    requirePictureName(path);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (lowerCase(path).ends_with(".png")) {
        imageOf(picture, options).save(&buffer, "PNG", 70);
    } else if (lowerCase(path).ends_with(".svg")) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setSize(options.size);
        svg.setViewBox(QRect({}, options.size));
        // Qt 6.4 writes the title into the XML as it is.
        svg.setTitle(QString(picture.heading.title).replace('<', u'‹').replace('>', u'›').replace('&', u'＆'));
        svg.setDescription("Drawn by Tidemark");
        paintPicture(svg, picture, options, 1);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setTitle(picture.heading.title);
        pdf.setResolution(72);
        pdf.setPageLayout({QPageSize(options.size, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
        paintPicture(pdf, picture, options, 1);
    }
    return buffer.data();
}

} // namespace tidemark
