// The verdict names the user's own line and the exact holder, and says when that is bounded.
#include "model/core/units.h"
#include "tests/support/pythons.h"
#include "tests/support/stacks.h"

#include <QJsonArray>

namespace tidemark::test {

class HoldersTest : public QObject {
    Q_OBJECT

    static QString recorded(const QString& python, const QString& name) {
        return recordRun({python, sourceFile("tests/targets/holders.py"), name}, {"--python-objects=0.25"});
    }

private Q_SLOTS:
    void aLeakIsFollowedThroughKeysAndOutOfALibrary() {
        const QString file = recorded("/usr/bin/python3", "nested");
        const QByteArray source = readFile(sourceFile("tests/targets/holders.py"));
        const QString line = QString("holders.py:%1").arg(source.left(source.indexOf("# DECODED")).count('\n') + 1);
        const QJsonObject verdict = reportOf(file).value("verdict").toObject();
        const QJsonObject cause = verdict["causes"][0].toObject();
        QCOMPARE(cause["name"], R"(holders.STATE["tenants"]["acme"]["inflight"])");
        QCOMPARE(cause["line"], line);
        QVERIFY(cause["bound_bytes"].isNull() && cause["length"].toInt() > 250 && cause["length"].toInt() <= 500);
        VERIFY_CONTAINS(verdict["summary"].toString(), line + " (in JSONDecoder.raw_decode json/decoder.py:");
        QCOMPARE(groupsIn(file, {"--at", "peak"}, "line").value(0)["name"], "nested " + line);
        VERIFY_CONTAINS(
            groupsIn(file, {"--own", "nothing", "--own", "json/__init__.py"}, "line").value(0)["name"].toString(),
            "loads json/__init__.py:");
        QCOMPARE(querySql(file, "SELECT count(*) FROM samples WHERE name LIKE '%secret%'"), "0");
    }

    void aChainOfTracebacksIsNamed_data() { addPythonRows(); }
    void aChainOfTracebacksIsNamed() {
        FETCH_PYTHON();
        VERIFY_CONTAINS(reportOf(recorded(python, "traceback")).value("verdict")["summary"].toString(),
                        "holders.LAST_ERROR.__traceback__ explains");
    }

    void theVerdictSaysWhatKindOfHolderItIs_data() {
        QTest::addColumn<QString>("name");
        QTest::addColumn<QString>("words");
        QTest::newRow("imported") << "imported" << R"( bus\.SUBSCRIBERS explains)";
        QTest::newRow("buffer") << "buffer" << R"(holders\.BUFFER explains .* it is one bytearray that keeps growing)";
        QTest::newRow("callbacks") << "callbacks" << "is held by C code: bytes objects, made at callbacks holders";
        QTest::newRow("rows") << "rows" << R"(comes from rows holders\.py:\d+ \(in sqlite3_step \(libsqlite3)";
        QTest::newRow("context") << "context" << R"(holders\.CONTEXT\.__dict__\["queries"\] explains)";
        QTest::newRow("elements") << "elements" << R"(holders\.DOCUMENT explains)";
        QTest::newRow("shards") << "shards" << R"(holders\.SHARDS\[…\]\.rows explains)";
        QTest::newRow("threads") << "threads" << R"(Calls of holders\.wait\(\) pile up: [1-5]\d had not returned)";
    }
    void theVerdictSaysWhatKindOfHolderItIs() {
        QFETCH(QString, name);
        QFETCH(QString, words);
        VERIFY_CONTAINS(reportOf(recorded("/usr/bin/python3", name)).value("verdict")["summary"].toString(),
                        QRegularExpression(words));
    }

    void aBoundIsRead_data() {
        QTest::addColumn<QString>("name");
        QTest::newRow("deque") << "deque";
        QTest::newRow("lru_cache") << "cache";
    }
    void aBoundIsRead() {
        QFETCH(QString, name);
        const QJsonObject verdict = reportOf(recorded("/usr/bin/python3", name)).value("verdict").toObject();
        QCOMPARE(verdict["state"], "filling");
        QCOMPARE(verdict["growing"], true);
        VERIFY_NEAR(verdict["causes"][0]["bound_bytes"].toDouble(), 4000 * 50033.0, 40e6);
    }
};

TIDEMARK_SUITE(HoldersTest);

} // namespace tidemark::test

#include "holders_test.moc"
