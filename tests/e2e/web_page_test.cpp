#include "tests/support/stacks.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace tidemark::test {

class WebPageTest : public QObject {
    Q_OBJECT

    static QString example(const QString& name, const QString& as) {
        const QString copy = scratch(as + ".tidemark");
        QFile::copy(sourceFile("resources/examples/" + name + ".tidemark"), copy);
        return copy;
    }

    static QJsonObject inChromium(const QString& page) {
        const Outcome browsed = runProgram({"/usr/bin/python3", sourceFile("tests/targets/browse.py"), page});
        if (browsed.status != 0)
            qWarning() << browsed.err;
        return QJsonDocument::fromJson(browsed.out.toUtf8()).object();
    }

private Q_SLOTS:
    void aRunStandsAloneAndItsTextStaysText() {
        const QString hostile = "<img src=x>\"'&amp;";
        const QString file = example("scheduler", "<marquee>run");
        querySql(file, "INSERT INTO event (kind, start_us, end_us, text) VALUES ('mark', 5e6, 5e6, '" +
                           QString(hostile).replace("'", "''") +
                           "'); UPDATE run SET command = '</title><script>x</script>'");
        querySql(file, "UPDATE name SET text = replace(text, 'cycle', '\" onmouseover=\"x')");
        const QString page = scratch("page.html");
        QCOMPARE(
            runProgram(QStringList{"env", "-u", "DISPLAY"} + tidemarkCommand({"report", file, "--html", "-o", page}))
                .status,
            0);

        const QJsonObject seen = inChromium(page);
        QCOMPARE(seen["title"], "Memory of <marquee>run");
        const QString text = seen["text"].toString();
        for (const QString& expected : QStringList{"Growing", "scheduler.pool.done", "self.log = b", "scheduler.py:9",
                                                   "Notch", hostile, "</title><script>x</script>"})
            VERIFY_CONTAINS(text, expected);
        QVERIFY(seen["before"].toArray().isEmpty());
        // Halfway through, it has made 20,000 tasks of about 1,090 bytes.
        const auto readout = QRegularExpression(R"(^0:20\n.*scheduler.pool.done\n\+([\d.]+) MiB)",
                                                QRegularExpression::DotMatchesEverythingOption)
                                 .match(seen["hovered"][0].toString());
        VERIFY_NEAR(readout.captured(1).toDouble(), 20.8, 1);
        VERIFY_CONTAINS(seen["flames"].toVariant().toStringList().join('\n'), "\" onmouseover=\"x");
        QCOMPARE(seen["foreign"], 0);
        QCOMPARE(seen["requests"].toArray().size(), 1);
        QCOMPARE(seen["complaints"], QJsonArray());
    }

    void aComparisonHasBothChartsAndItsOutcome() {
        const QString before = example("airflow_unfrozen", "before");
        const QString after = example("airflow_frozen", "after");
        const Outcome compared = runTidemark({"compare", before, after, "--html"});
        QCOMPARE(runTidemark({"report", before, after, "--html"}).out, compared.out);
        const QJsonObject seen = inChromium(writeFile("comparison.html", compared.out.toUtf8()));
        QVERIFY2(seen["text"].toString().startsWith("before → after\nAligned at the start\nBetter\n"),
                 qPrintable(seen["text"].toString()));
        QCOMPARE(seen["charts"], 2);
        VERIFY_CONTAINS(seen["hovered"][0].toString(), "Copy-on-write");
        VERIFY_CONTAINS(runTidemark({"compare", before, after, "--markdown"}).out,
                        "### Memory of before → after\n\n🟢 **Better** ");
    }

    void nothingIsOverwrittenUnasked() {
        const QString file = example("sparse_matrix", "kept");
        const QString page = writeFile("taken.html", "mine");
        VERIFY_CONTAINS(runTidemark({"report", file, "--html", "-o", page}).err, "already exists");
        QVERIFY(runTidemark({"report", file, "--html", "-o", file, "--force"}).status != 0);
        QCOMPARE(readFile(page), "mine");
        VERIFY_CONTAINS(runTidemark({"report", file, "--html"}).out, "reserved, not swapped");
    }
};

TIDEMARK_SUITE(WebPageTest);

} // namespace tidemark::test

#include "web_page_test.moc"
