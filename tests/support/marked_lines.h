// Lets a test's program say itself which of its lines is the guilty one.
#pragma once

#include "tests/support/testing.h"

#include <QFileInfo>

namespace tidemark::test {

/// "shop.py:11", for the first line of a file in tests/targets that holds `mark`.
inline QString markedLine(const QString& file, const QByteArray& mark = "KEPT") {
    const QByteArray text = readFile(sourceFile("tests/targets/" + file));
    return QString("%1:%2").arg(QFileInfo(file).fileName()).arg(text.left(text.indexOf(mark)).count('\n') + 1);
}

} // namespace tidemark::test
