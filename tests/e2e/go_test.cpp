#include "tests/support/censuses.h"
#include "tests/support/marked_lines.h"

#include <QJsonDocument>

namespace tidemark::test {

class GoTest : public QObject {
    Q_OBJECT

    /// The system's has the old maps, and objects that do not say what they are.
    static QString systemGo() { return "go"; }
    static QString newGo() { return builtFile("go/1.26/bin/go"); }

    static QString built(const QString& source, const QStringList& flags = {}, const QString& compiler = systemGo()) {
        QString program = scratch(QFileInfo(source).baseName());
        const Outcome outcome =
            runProgram(QStringList{"env", "-u", "GOROOT", "CGO_ENABLED=0", "GOCACHE=" + builtFile("go-cache"), compiler,
                                   "build", "-o", program} +
                           flags
                       << sourceFile("tests/targets/" + source));
        QTest::qVerify(outcome.status == 0, "it is built", qPrintable(outcome.err), __FILE__, __LINE__);
        return program;
    }
    static QString ask(Running& program, const QByteArray& line) {
        program.writeLine(line);
        return program.readLine();
    }
    static bool waitForMoreCensuses(const QString& file, int more) {
        const auto count = [&] { return querySql(file, "SELECT count(*) FROM census").toInt(); };
        const int wanted = count() + more;
        return QTest::qWaitFor([&] { return count() >= wanted; }, kPatienceMs);
    }
    static double sumOf(const QList<QJsonObject>& groups, const QString& beginning, const QString& figure) {
        double sum = 0;
        for (const QJsonObject& group : groups)
            sum += group["name"].toString().startsWith(beginning) ? group[figure].toDouble() : 0;
        return sum;
    }

private Q_SLOTS:
    void initTestCase() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
    }

    void ownersAndTypesAgreeWithTheCollector_data() {
        QTest::addColumn<QString>("compiler");
        QTest::addColumn<QStringList>("flags");
        QTest::newRow("the system's") << systemGo() << QStringList();
        QTest::newRow("unoptimised") << systemGo() << QStringList{"-gcflags=all=-N -l"};
        QTest::newRow("1.26") << newGo() << QStringList();
        QTest::newRow("1.26, position-independent") << newGo() << QStringList{"-buildmode=pie"};
    }
    void ownersAndTypesAgreeWithTheCollector() {
        QFETCH(QString, compiler);
        QFETCH(QStringList, flags);
        if (compiler == newGo() && !QFile::exists(compiler))
            QSKIP("./dev fetches this Go with micromamba");
        Running target({built("runtimes/holders.go", flags, compiler)});
        const QJsonObject sizes = QJsonDocument::fromJson(target.readLine().toUtf8()).object();
        QCOMPARE(sizes.size(), 10);
        const QString file = censusOf(target);

        const QList<QJsonObject> owners = groupsIn(file, {"--at", "end"}, "owner");
        for (const QString& owner : sizes.keys()) {
            const double share = sumOf(owners, owner, "bytes") / sizes[owner].toDouble();
            QVERIFY2(std::abs(share - 1) < 0.1, qPrintable(QString("%1 has %2 of its size").arg(owner).arg(share)));
        }
        QVERIFY(!groupNamed(file, "owner", "to send at main.answer " + markedLine("runtimes/holders.go", "BLOCKED"))
                     .isEmpty());
        const QList<QJsonObject> types = groupsIn(file, {"--at", "end"}, "type");
        for (const auto& [type, count] : {std::pair("main.Session", 20000),
                                          {"main.Job", 5000},
                                          {"main.Visit", 6000},
                                          {"main.Ticket", 7000},
                                          {"main.Line", 8000},
                                          {"main.Route", 9000},
                                          {"main.Note", 4000},
                                          {"main.Reply", 1000},
                                          {"main.Dropped", 0}})
            QCOMPARE(sumOf(types, type, "count"), count);
        const QString lengths =
            querySql(file, "SELECT DISTINCT length || '/' || capacity FROM fill").replace('\n', ' ') + ' ';
        for (const char* fill :
             {"20000/0 ", "5000/8000 ", "6000/0 ", "7000/0 ", "8000/0 ", "9000/0 ", "1000/0 ", "3000/0 "})
            VERIFY_CONTAINS(lengths, fill);
        VERIFY_CONTAINS(
            querySql(file, "SELECT line FROM holdings WHERE owner = 'main.sessions' ORDER BY bytes DESC LIMIT 1"),
            markedLine("runtimes/holders.go", "SESSION"));
        QCOMPARE(notSeenIn(file), "");
    }

    void aStrippedProgramHasTheSameSizesUnderOtherNames() {
        Running target({built("runtimes/holders.go", {"-ldflags=-s -w"})});
        const QJsonObject sizes = QJsonDocument::fromJson(target.readLine().toUtf8()).object();
        const QString file = censusOf(target);
        for (const auto& [owner, name] : {std::pair("main.sessions", markedLine("runtimes/holders.go", "SESSION")),
                                          {"main.Server.notes", "main.Server.notes"},
                                          {"goroutine waiting to send", markedLine("runtimes/holders.go", "BLOCKED")}})
            VERIFY_NEAR(groupNamed(file, "owner", name)["bytes"].toDouble(), sizes[owner].toDouble(),
                        sizes[owner].toDouble() / 10);
        VERIFY_CONTAINS(notSeenIn(file), "no debug information");
    }

    void aGoroutineThatNeverWaitsHasItsLocalsAndWeakPointersAreWeak() {
        if (!QFile::exists(newGo()))
            QSKIP("./dev fetches this Go with micromamba");
        const QString file = censusOf({"env", "GOGC=off", built("runtimes/forgets.go", {}, newGo())});
        const QString most = "SELECT max(count) FROM holdings WHERE type = 'main.Value' AND owner LIKE 'main.%'";
        QCOMPARE(querySql(file, most).toInt(), 500);
        // One may be in a frame that has returned.
        QVERIFY(querySql(file, "SELECT max(total) FROM (SELECT sum(bytes) AS total FROM holdings GROUP BY time_s)")
                    .toDouble() < 4 * kMiB);
    }

    void aLeakHasItsHolderAndItsLineAndItsFixIsFixed() {
        const QString program = built("runtimes/orders.go");
        const QString twin = scratch("twin.tidemark");
        Running healthy(tidemarkCommand({"run", "-o", twin, "--", program, "fixed"}));
        const QString file = recordRun({program, "leaky"}, {});
        QCOMPARE(healthy.finish().status, 0);

        const QJsonObject verdict = reportOf(file)["verdict"].toObject();
        const QString summary = verdict["summary"].toString();
        QVERIFY2(verdict["state"] == "growing" && verdict["judged_on"] == "live_heap", qPrintable(summary));
        const double rate = 1000 * 20'480.0 / querySql(file, "SELECT max(time_s) FROM samples").toDouble();
        VERIFY_NEAR(verdict["bytes_per_s"].toDouble(), rate, 0.35 * rate);
        VERIFY_CONTAINS(summary, "main.history explains");
        VERIFY_CONTAINS(summary, markedLine("runtimes/orders.go"));
        QCOMPARE(runTidemark({"compare", file, twin, "--json"}).json()["outcome"], "fixed");
        QVERIFY(!runTidemark({"report", file}).out.contains("glibc"));
        QCOMPARE(groupNamed(file, "type", markedLine("runtimes/orders.go", "WAITS"))["count"].toInt(), 300);
    }

    void anAttachWithStacksGivesNoAdviceOnLinking() {
        Running target({built("harm/crowd.go")});
        QCOMPARE(ask(target, "rate 4096"), "4096");
        ask(target, "keep");
        const QString file = censusOf(target, {"--stacks"});
        QVERIFY(!runTidemark({"report", file}).out.contains("glibc"));
        VERIFY_CONTAINS(groupsIn(file, {"--at", "end"}, "line").value(0)["name"].toString(),
                        markedLine("harm/crowd.go"));
    }

    void aPlainAttachLeavesTheProfileOffAndSaysSo() {
        Running target({built("harm/crowd.go")});
        QCOMPARE(ask(target, "keep"), "0");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {}));
        QVERIFY(waitForNotSeen(file, "--objects turns it on"));
        QCOMPARE(ask(target, "rate"), "0");
    }

    void aKilledRecorderLeavesTheProfileOff() {
        Running target({built("harm/crowd.go", {"-gcflags=all=-N -l", "-ldflags=-s -w"})});
        QCOMPARE(ask(target, "rate"), "0");
        Running recorder(attachTo(target, scratch("run.tidemark"), {"--objects"}));
        QTRY_VERIFY_WITH_TIMEOUT(ask(target, "rate") != "0", kPatienceMs);
        kill(-recorder.pid(), SIGKILL); // With all of its group.
        QTRY_COMPARE_WITH_TIMEOUT(ask(target, "rate"), "0", kPatienceMs);
    }

    void aProgramMayChangeItsOwnRate() {
        Running target({built("harm/crowd.go")});
        QCOMPARE(ask(target, "rate"), "0");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        QTRY_VERIFY_WITH_TIMEOUT(ask(target, "rate") != "0", kPatienceMs);
        for (const char* order : {"keep", "rate 2097152"}) {
            ask(target, order);
            QVERIFY(waitForMoreCensuses(file, 10));
        }
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(ask(target, "rate"), "2097152");
        const QJsonObject line = groupsIn(file, {"--at", "end"}, "line").value(0);
        VERIFY_CONTAINS(line["name"].toString(), markedLine("harm/crowd.go"));
        VERIFY_NEAR(line["bytes"].toDouble(), 32 * kMiB, 8 * kMiB);
    }
};

TIDEMARK_SUITE(GoTest);

} // namespace tidemark::test

#include "go_test.moc"
