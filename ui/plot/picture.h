// Turns a scene into a picture that stands alone, with the window's own drawing code.
#pragma once

#include "model/system/output_file.h"
#include "ui/state/scene.h"

#include <QImage>

namespace tidemark {

struct PictureOptions {
    QSize size{1600, 900};
    double scale = 1; ///< Pixels for each unit of `size`.
    bool dark = false;
    Viewport viewport;
};

QImage pictureOf(const std::shared_ptr<const Scene>& scene, const PictureOptions& options);

/// Throws unless the name ends in .png, .svg or .pdf.
void requirePictureName(const std::string& path);

/// The file's content, in the format that the name's ending asks for.
QByteArray encodePicture(const std::string& path, std::shared_ptr<const Scene> scene, const PictureOptions& options);

} // namespace tidemark
