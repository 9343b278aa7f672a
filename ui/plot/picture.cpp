#include "ui/plot/picture.h"

#include "model/core/error.h"
#include "model/core/text.h"
#include "ui/plot/canvas.h"

#include <QApplication>
#include <QBuffer>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace tidemark {
namespace {

void paintPicture(QPaintDevice& device, std::shared_ptr<const Scene> scene, const PictureOptions& options,
                  double scale) {
    // The type grows with the picture, so that a large one stays readable when it is shown shrunk.
    QFont font = QApplication::font();
    font.setPixelSize(std::clamp(std::min(options.size.width() / 100, options.size.height() / 56), 11, 160));
    Canvas canvas(nullptr);
    canvas.setScene(std::move(scene));
    canvas.arrange(options.viewport, Theme::named(options.dark), font, options.size);
    canvas.paintInto(device, options.size, scale);
}

} // namespace

QImage pictureOf(const std::shared_ptr<const Scene>& scene, const PictureOptions& options) {
    QImage image(options.size * options.scale, QImage::Format_RGB32);
    if (image.isNull())
        throw Error("there is not enough memory for a picture of that size", "Choose a smaller one.");
    image.fill(Theme::named(options.dark).background);
    paintPicture(image, scene, options, options.scale);
    image.setText("Title", scene->title);
    image.setText("Description", scene->verdicts.join('\n'));
    return image;
}

void requirePictureName(const std::string& path) {
    const std::string name = lowerCase(path);
    if (!name.ends_with(".png") && !name.ends_with(".svg") && !name.ends_with(".pdf"))
        throw Error("cannot tell the picture's format from " + quote(path), "End its name in .png, .svg or .pdf.");
}

QByteArray encodePicture(const std::string& path, std::shared_ptr<const Scene> scene, const PictureOptions& options) {
    requirePictureName(path);
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (lowerCase(path).ends_with(".png")) {
        pictureOf(scene, options).save(&buffer, "PNG", 70);
    } else if (lowerCase(path).ends_with(".svg")) {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setSize(options.size);
        svg.setViewBox(QRect({}, options.size));
        // Qt 6.4 writes the title into the XML as it is.
        svg.setTitle(QString(scene->title).replace('<', u'‹').replace('>', u'›').replace('&', u'＆'));
        svg.setDescription("Drawn by Tidemark");
        paintPicture(svg, std::move(scene), options, 1);
    } else {
        QPdfWriter pdf(&buffer);
        pdf.setTitle(scene->title);
        pdf.setResolution(72);
        pdf.setPageLayout({QPageSize(options.size, {}, QPageSize::ExactMatch), QPageLayout::Portrait, {}});
        paintPicture(pdf, std::move(scene), options, 1);
    }
    return buffer.data();
}

} // namespace tidemark
