// The verdict names the user's own line and the exact holder, and says when that is bounded.
#include "model/core/units.h"
#include "tests/support/pythons.h"
#include "tests/support/stacks.h"

#include <QJsonArray>

namespace tidemark::test {

class HoldersTest : public QObject {
    Q_OBJECT

    static QString recorded(const QString& python, const QString& name) {
        return recordRun({python, sourceFile("tests/targets/holders.py"), name}, {"--objects=0.25"});
    }

    static QString lineOf(const QByteArray& comment) {
        const QByteArray source = readFile(sourceFile("tests/targets/holders.py"));
        return QString("holders.py:%1").arg(source.left(source.indexOf("# " + comment)).count('\n') + 1);
    }

private Q_SLOTS:
    void aLeakIsFollowedThroughKeysAndOutOfALibrary() {
        const QString file = recorded("/usr/bin/python3", "nested");
        const QString line = lineOf("DECODED");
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

    void eachOwnerHasItsOwnLinesAndEveryAnswerAgrees() {
        const QString file = recordRun({"/usr/bin/python3", sourceFile("tests/targets/holders.py"), "twice"}, {});
        const QJsonObject verdict = reportOf(file).value("verdict").toObject();
        QVERIFY(!verdict["next_step"].toString().contains("--objects"));
        const QJsonValue orders = verdict["causes"][0];
        const QJsonValue audit = verdict["causes"][1];
        QCOMPARE(orders["name"], "holders.ORDERS");
        QCOMPARE(audit["name"], "holders.AUDIT");
        VERIFY_NEAR(orders["share"].toDouble(), 0.6, 0.06);
        VERIFY_NEAR(audit["share"].toDouble(), 0.4, 0.06);
        QCOMPARE(orders["line"], lineOf("BODY"));
        QCOMPARE(orders["lines"][1]["line"], lineOf("HEADER"));
        VERIFY_NEAR(orders["lines"][0]["share"].toDouble(), 0.75, 0.15);
        QCOMPARE(audit["line"], lineOf("AUDITED"));
        QCOMPARE(querySql(file, "SELECT group_concat(DISTINCT line) FROM holdings WHERE owner = 'holders.AUDIT'"),
                 lineOf("AUDITED"));

        const QJsonObject explained = runTidemark({"explain", file, "--json"}).json();
        for (const char* key : {"name", "share", "bytes_per_s", "lines"})
            QCOMPARE(explained[key], orders[key]);
        const QJsonObject listed = groupsIn(file, {"--at", "work-end"}, "owner").value(0);
        QCOMPARE(listed["bytes"], explained["bytes"]);
        QCOMPARE(querySql(file, "SELECT max(bytes) FROM samples WHERE name = 'holders.ORDERS'").toDouble(),
                 explained["bytes"].toDouble());
    }

    void anAddressThatIsUsedAgainHandsNothingToAnotherOwner() {
        const QString file =
            recordRun({"/usr/bin/python3", sourceFile("tests/targets/holders.py"), "turnover"}, {"--objects=0.05"});
        QVERIFY(querySql(file, "SELECT count(DISTINCT time_s) FROM holdings WHERE owner LIKE '%ledger%'").toInt() > 5);
        // A census reads the locals first, so one that began before the list was assigned has no name for it.
        QCOMPARE(querySql(file, "SELECT group_concat(DISTINCT name) FROM samples WHERE dimension = 'owner' AND bytes > "
                                "8e6 AND name NOT LIKE '%ledger%' AND time_s > (SELECT min(time_s) FROM holdings "
                                "WHERE owner LIKE '%ledger%')"),
                 "");
    }

    void censusesKeepUpWithAProgramThatMakesLargeLists_data() { addPythonRows(); }
    void censusesKeepUpWithAProgramThatMakesLargeLists() {
        FETCH_PYTHON();
        const QString file = recorded(python, "lists");
        QVERIFY(querySql(file, "SELECT max(time_s) FROM holdings WHERE owner = 'holders.ORDERS'").toDouble() > 2.5);
        QCOMPARE(reportOf(file).value("verdict")["causes"][0]["name"], "holders.ORDERS");
    }

    void aRunningCallTakesNothingFromItsCaller_data() { addPythonRows(); }
    void aRunningCallTakesNothingFromItsCaller() {
        FETCH_PYTHON();
        // The share of at least eight censuses in which both holders have their lasting names. Those before the first
        // such may span the program's start.
        const QString query = R"(
            WITH named AS (SELECT time_s FROM holdings WHERE owner GLOB '*().channel.*.closed'
                           GROUP BY time_s HAVING count(DISTINCT owner) = 2),
                 since AS (SELECT DISTINCT time_s FROM holdings WHERE time_s >= (SELECT min(time_s) FROM named))
            SELECT avg(time_s IN named) FROM since HAVING count(*) >= 8)";
        for (const char* name : {"busy", "awaiting"}) {
            const QString file = scratch("run.tidemark");
            const Running recorder(tidemarkCommand(
                {"run", "--objects=0.25", "-o", file, "--", python, sourceFile("tests/targets/holders.py"), name}));
            QVERIFY(waitForRecording(file, 0));
            QTRY_VERIFY_WITH_TIMEOUT(!querySql(file, query).isEmpty(), kPatienceMs);
            const QString share = querySql(file, query);
            QVERIFY2(share.toDouble() > 0.7, qPrintable(share));
        }
    }

    void noCensusGivesAnOwnerTheLineOfATemporaryWhoseObjectsItReuses() {
        const QString file = recorded("/usr/bin/python3", "recycled");
        const QString lines =
            querySql(file, "SELECT group_concat(DISTINCT line) FROM holdings WHERE owner = 'holders.ORDERS'");
        VERIFY_CONTAINS(lines, lineOf("REUSED"));
        QVERIFY2(!lines.contains(lineOf("TEMPORARY")), qPrintable(lines));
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
        // The connection also gains weak references to its cursors, for up to 200 at a time.
        QTest::newRow("rows") << "rows"
                              << R"(holders\.DATABASE explains .* gaining native blocks.*, made at rows holders\.py)";
        QTest::newRow("context") << "context" << R"(holders\.CONTEXT\.__dict__\["queries"\] explains)";
        QTest::newRow("elements") << "elements" << R"(holders\.DOCUMENT explains)";
        QTest::newRow("shards") << "shards" << R"(holders\.SHARDS\[…\]\.rows explains)";
        QTest::newRow("closure") << "closure" << R"(holders\.remember\.<closure>\.seen explains)";
        QTest::newRow("classes") << "classes" << R"(holders\.MODELS explains)";
        QTest::newRow("trees") << "trees" << R"(holders\.TITLES explains .* native blocks, made at trees holders)";
        QTest::newRow("references") << "references" << R"(held by no name: bytes objects, made at references holders)";
        QTest::newRow("extension") << "extension" << "The extension _ctypes was calling when they were made";
        QTest::newRow("lost") << "lost" << R"(held by no name: native blocks, made at lost holders)";
        QTest::newRow("futures") << "futures" << R"(serve\(\)\.hub\.backlog explains)";
        QTest::newRow("hidden") << "hidden" << "is held by C code: bytes";
        QTest::newRow("cycles") << "cycles" << "is garbage in reference cycles, which awaits collection: bytes";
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
