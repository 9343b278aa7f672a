#include "ui/panels/verdict/source_colours.h"

#include <QRegularExpression>

namespace tidemark {

QString colouredSource(const QString& line, const QString& file, const Theme& theme) {
    static const QString kOthers =
        R"re(|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|(\b\d[\w.]*)|\b()re"
        "and|as|async|auto|await|break|case|catch|class|const|continue|def|defer|delete|elif|else|except|final|finally|"
        "fn|for|from|func|function|go|if|impl|import|in|lambda|let|match|mut|new|not|or|private|public|raise|range|"
        R"re(return|static|struct|switch|throw|try|var|void|while|with|yield)\b)re";
    static const QRegularExpression withHash("(#.*)" + kOthers);
    static const QRegularExpression withSlashes("(//.*)" + kOthers);
    const std::array colours{theme.muted, theme.good, theme.warning, theme.restart};

    QString html;
    qsizetype done = 0;
    for (const auto& token :
         (file.endsWith(".py") || file.endsWith(".jl") ? withHash : withSlashes).globalMatch(line)) {
        html += line.mid(done, token.capturedStart() - done).toHtmlEscaped() +
                QString("<span class='source' style='color:%1'>%2</span>")
                    .arg(colours.at(token.lastCapturedIndex() - 1).name(), token.captured().toHtmlEscaped());
        done = token.capturedEnd();
    }
    return html + line.mid(done).toHtmlEscaped();
}

} // namespace tidemark
