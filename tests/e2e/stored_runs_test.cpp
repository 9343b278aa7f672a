// Every released format must open, whole, for ever. Each file in tests/data/runs is `allocator story`, recorded with
// exact stacks by the release that introduced its format. The expected values are that program's own.
#include "tests/support/stacks.h"

namespace tidemark::test {

class StoredRunsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aRunOfEveryFormatOpensWhole_data() {
        QTest::addColumn<QString>("name");
        const int newest = querySql(recordRun({"true"}), "PRAGMA user_version").toInt();
        // The newest may still change, and gets its file when it is released.
        const bool released = QFile::exists(sourceFile(QString("tests/data/runs/format-%1.tidemark").arg(newest)));
        for (int format = 1; format < newest + released; ++format)
            QTest::addRow("format %d", format) << QString("format-%1.tidemark").arg(format);
    }
    void aRunOfEveryFormatOpensWhole() {
        QFETCH(QString, name);
        const QString file = writeFile(name, readFile(sourceFile("tests/data/runs/" + name)));
        const QJsonObject report = reportOf(file);
        QCOMPARE(report["complete"], true);
        QCOMPARE(report["processes"][0]["exit_code"], 0);
        VERIFY_NEAR(report["verdict"]["bytes_per_s"].toDouble(), 8e6, 0.5e6);
        QCOMPARE(findingsOf(report, "notch").size(), 1);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "leak"), 80 * 100 * 4000);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "1"}), "buffer"), 30 * kMiB);
        QVERIFY(totalIn(groupsIn(file, {"--at", "end"}, "mapping"), "[heap]") > 25e6);
        QCOMPARE(querySql(file, "SELECT group_concat(kind) FROM events WHERE kind IN ('start', 'exit')"), "start,exit");
    }
};

TIDEMARK_SUITE(StoredRunsTest);

} // namespace tidemark::test

#include "stored_runs_test.moc"
