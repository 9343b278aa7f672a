// Between the model's bytes and Qt's text.
#pragma once

#include <QFile>
#include <QString>
#include <string>

namespace tidemark {

inline QString qs(std::string_view utf8) {
    return QString::fromUtf8(utf8.data(), qsizetype(utf8.size()));
}

inline std::string pathOf(const QString& name) {
    return QFile::encodeName(name).toStdString();
}

/// Tool tips guess at rich text, so a process named `<b>` must be escaped to be shown as it is.
inline QString plainToolTip(const QString& text) {
    return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

/// Messages start in lower case, as they follow "tidemark: " on a terminal.
inline QString asSentence(QString message) {
    if (!message.isEmpty())
        message[0] = message[0].toUpper();
    return message;
}

} // namespace tidemark
