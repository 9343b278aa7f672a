// Java's heap, read from outside in real JVMs, and the lines that Flight Recorder adds.
#include "tests/support/censuses.h"
#include "tests/support/marked_lines.h"

#include <QDir>
#include <QRegularExpression>
#include <unistd.h>

namespace tidemark::test {

class JavaTest : public QObject {
    Q_OBJECT

    /// An Item of Holders.java has 16 bytes, and its payload 1,016. Wide references add up to 16 to that.
    static constexpr double kItem = 1032;

    /// `jdk` is empty for the system's.
    static QString tool(const QString& jdk, const QString& name) {
        return jdk.isEmpty() ? name : builtFile("jdks/" + jdk + "/bin/" + name);
    }
    QStringList java(const QString& program, const QString& options = "-XX:+UseSerialGC",
                     const QString& jdk = {}) const {
        return QStringList{tool(jdk, "java"), "-Xmx256m", "-XX:+UnlockExperimentalVMOptions"} + options.split(' ') +
               QStringList{"-cp", m_classes} + program.split(' ');
    }

    /// By name, at the last census.
    static QMap<QString, QJsonObject> groupsOf(const QString& file, const QString& by) {
        QMap<QString, QJsonObject> groups;
        for (const QJsonObject& group : groupsIn(file, {"--at", "end"}, by))
            groups[group["name"].toString()] = group;
        return groups;
    }
    static qint64 countOf(const QString& file, const QString& condition) {
        return querySql(file, "SELECT sum(count) FROM holdings WHERE time_s = (SELECT max(time_s) FROM holdings) AND " +
                                  condition)
            .toLongLong();
    }
    static qint64 itemsOf(const QString& file, const QString& owner) {
        return countOf(file, "type = 'Holders$Item' AND owner = '" + owner + "'");
    }
    static bool waitForRows(const QString& file, const QString& query) {
        return QTest::qWaitFor([&] { return QFile::exists(file) && !querySql(file, query).isEmpty(); }, kPatienceMs);
    }
    static bool waitForLines(const QString& file) {
        return waitForRows(file, "SELECT 1 FROM samples WHERE name = 'sampled'");
    }

    static QString socketOf(const Running& jvm) { return "/tmp/.java_pid" + jvm.pidText(); }

    QString m_classes;

private Q_SLOTS:
    void initTestCase() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        m_classes = openFolder();
        QCOMPARE(runProgram({"javac", "--release", "11", "-g", "-d", m_classes, runtimeSource("Holders.java"),
                             runtimeSource("Orders.java"), runtimeSource("Pools.java"), runtimeSource("Plugins.java"),
                             sourceFile("tests/targets/harm/Idle.java")})
                     .status,
                 0);
    }

    void countsAreThoseOfJcmdAndEachHolderHasItsOwn_data() {
        QTest::addColumn<QString>("jdk");
        QTest::addColumn<QString>("options");
        for (const auto& [jdk, options] : std::initializer_list<std::pair<const char*, const char*>>{
                 {"", "-XX:+UseG1GC"},
                 {"", "-XX:+UseParallelGC -XX:-UseCompressedOops -XX:-UseCompressedClassPointers"},
                 {"", "-XX:+UseZGC"},
                 {"", "-XX:+UseShenandoahGC"},
                 {"11", "-XX:+UseG1GC"},
                 {"11", "-XX:+UseParallelGC"},
                 {"11", "-XX:+UseZGC"},
                 {"21", "-XX:+UseSerialGC -XX:ObjectAlignmentInBytes=16"},
                 {"21", "-XX:+UseZGC"},
                 {"25", "-XX:+UseG1GC -XX:+UseCompactObjectHeaders"},
                 {"25", "-XX:+UseSerialGC"},
                 {"25", "-XX:+UseZGC"}})
            QTest::addRow("%s %s", jdk, options) << jdk << options;
    }
    void countsAreThoseOfJcmdAndEachHolderHasItsOwn() {
        QFETCH(QString, jdk);
        QFETCH(QString, options);
        if (!jdk.isEmpty() && !QFile::exists(tool(jdk, "java")))
            QSKIP("Other JDKs come from conda-forge, which needs micromamba");
        Running target(java("Holders", options, jdk));
        QCOMPARE(target.readLine(), "ready");
        const QString histogram = runProgram({tool(jdk, "jcmd"), target.pidText(), "GC.class_histogram"}).out;
        const QString file = censusOf(target);
        for (const char* type : {"Holders$Item", "java.lang.String", "java.lang.Class", "java.util.HashMap$Node"}) {
            const auto row =
                QRegularExpression(R"((\d+) +\d+ +)" + QRegularExpression::escape(type) + R"(\s)").match(histogram);
            const double truth = row.captured(1).toDouble();
            const QString ofType = QString("type = '%1'").arg(type);
            const auto counted = double(countOf(file, ofType));
            // ZGC leaves garbage in place, where a stale word in a thread's stack keeps it in that thread's count.
            const auto mayBeGarbage =
                options.contains("ZGC") ? double(countOf(file, ofType + " AND instr(owner, 'Thread')")) : 0;
            VERIFY_NEAR(counted - std::clamp(counted - truth, 0.0, mayBeGarbage), truth, truth / 100);
        }
        for (const auto& [owner, items] : std::map<QString, int>{{"Holders.SESSIONS", 20'000},
                                                                 {"Holders$Server.INSTANCE.pending", 3000},
                                                                 {"Holders$Bean.seen", 900},
                                                                 {"Holders.CONTEXT", 1000},
                                                                 {"Holders.plugin.loaded", 700},
                                                                 {"Holders.NOTES", 200},
                                                                 {"Holders.WATCHED", 0},
                                                                 {"actions that Cleaners wait to run", 150},
                                                                 {"Holders$Inbox.letters", 1200},
                                                                 {"ArrayList in worker threads", 800}})
            QVERIFY2(itemsOf(file, owner) == items, qPrintable(owner));
        const auto owners = groupsOf(file, "owner");
        VERIFY_NEAR(owners["Holders.CONTEXT"]["bytes"].toDouble(), 1000 * kItem, 50 * kItem);
        VERIFY_NEAR(owners["Holders.BUFFERS"]["bytes"].toDouble(), 4 * kMiB, 8 * kKiB);
    }

    void aSleepingThreadKeepsWhatZgcHasMoved_data() {
        QTest::addColumn<QString>("jdk");
        QTest::addColumn<QString>("option");
        QTest::newRow("11") << "11" << "-XX:+UseZGC";
        QTest::newRow("with views") << "21" << "-XX:-ZGenerational";
        QTest::newRow("with generations") << "21" << "-XX:+ZGenerational";
        QTest::newRow("25") << "25" << "-XX:+UseZGC";
    }
    void aSleepingThreadKeepsWhatZgcHasMoved() {
        QFETCH(QString, jdk);
        QFETCH(QString, option);
        if (!QFile::exists(tool(jdk, "java")))
            QSKIP("Other JDKs come from conda-forge, which needs micromamba");
        const QString movingAll = "-XX:+UseZGC -XX:ZFragmentationLimit=0 ";
        const QString file = censusOf(java("Holders", movingAll + option, jdk));
        // Where all objects move, a stale word in another thread's stack may lead to some of these, and share them.
        const auto itemsWith = [&](const QString& owner) {
            return countOf(file, "type = 'Holders$Item' AND instr(owner, '" + owner + "')");
        };
        VERIFY_NEAR(itemsWith("Holders$Inbox.letters"), 1200, 10);
        VERIFY_NEAR(itemsWith("ArrayList in worker threads"), 800, 10);
    }

    void containersHaveLengthsAndOnlyTrueBounds() {
        const QString file = censusOf(java("Holders"));
        const auto fillOf = [&](const QString& owner) {
            return querySql(file, "SELECT DISTINCT length, ifnull(capacity, 0) FROM containers WHERE owner = '" +
                                      owner + "'");
        };
        QCOMPARE(fillOf("Holders.SESSIONS"), "20000|0");
        QCOMPARE(fillOf("Holders$Bean.seen"), "900|0");
        QCOMPARE(fillOf("Holders.CONTEXT"), "1000|0");
        QCOMPARE(fillOf("Holders$Server.INSTANCE.pending"), "3000|5000");
        QCOMPARE(itemsOf(file, "Kept only by soft references"), 300);
        QVERIFY(!QFile::exists(QString("/tmp/.java_pid") + querySql(file, "SELECT max(pid) FROM holdings")));
    }

    void constantCollectionsTearNoCensus_data() {
        QTest::addColumn<QString>("options");
        QTest::newRow("G1") << "-XX:+UseG1GC -Xmn16m";
        QTest::newRow("Serial") << "-XX:+UseSerialGC -Xmn16m";
    }
    void constantCollectionsTearNoCensus() {
        QFETCH(QString, options);
        const QString file = censusOf(java("Holders churn", options));
        QCOMPARE(querySql(file, "SELECT DISTINCT count FROM holdings WHERE owner = 'Holders.SESSIONS' AND type = "
                                "'Holders$Item'"),
                 "20000");
    }

    void classLoadersAndTheirStaticsBelongToWhatKeepsThem() {
        const QString file = censusOf(java("Plugins"));
        QCOMPARE(countOf(file, "owner = 'Plugins.STARTED' AND type = 'class metadata'"), 50);
        QCOMPARE(countOf(file, "type = 'class metadata' AND owner LIKE 'Plugins%'"), 50);
        VERIFY_NEAR(groupsOf(file, "owner")["Plugins.STARTED"]["bytes"].toDouble(), 50 * 100'000, 500'000);
    }

    void aVirtualThreadKeepsItsLocals() {
        if (!QFile::exists(tool("21", "java")) || !QFile::exists(tool("25", "java")))
            QSKIP("Other JDKs come from conda-forge, which needs micromamba");
        runProgram({tool("21", "javac"), "-d", m_classes, runtimeSource("Waiters.java")});
        for (const auto& [jdk, collector] :
             {std::pair("21", "-XX:+UseG1GC"), {"21", "-XX:+UseZGC"}, {"25", "-XX:+UseZGC"}}) {
            const QString file = censusOf(java("Waiters", collector, jdk));
            // Under ZGC in Java 25, the frames of a few are sometimes missed.
            VERIFY_NEAR(countOf(file, "type = 'Waiters$Request'"), 2000, QString(jdk) == "25" ? 20 : 0);
        }
    }

    void aLeakIsFoundWithoutFlagsAndItsLineWithLeave() {
        const QString options = "-XX:+UseSerialGC -Xms256m -Xmn8m";
        const QString plain = scratch("plain.tidemark");
        const QString twin = scratch("twin.tidemark");
        Running leaky(tidemarkCommand({"run", "-o", plain, "--"}) + java("Orders leaky", options));
        Running healthy(tidemarkCommand({"run", "-o", twin, "--"}) + java("Orders fixed", options));
        const QString withLines = recordRun(java("Orders leaky", options), {"--objects"});
        QCOMPARE(leaky.finish().status, 0);
        QCOMPARE(healthy.finish().status, 0);
        for (const QString& file : {plain, withLines}) {
            const QJsonObject verdict = reportOf(file)["verdict"].toObject();
            QVERIFY2(verdict["state"] == "growing" && verdict["judged_on"] == "live_heap",
                     qPrintable(verdict["summary"].toString()));
            const double rate = 1500 * 20'000.0 / querySql(file, "SELECT max(time_s) FROM samples").toDouble();
            VERIFY_NEAR(verdict["bytes_per_s"].toDouble(), rate, 0.35 * rate);
            VERIFY_CONTAINS(verdict["summary"].toString(), "Orders.HISTORY");
        }
        VERIFY_CONTAINS(reportOf(withLines).value("verdict")["summary"].toString(), markedLine("runtimes/Orders.java"));
        QVERIFY2(reportOf(twin).value("verdict")["growing"] != true,
                 qPrintable(reportOf(twin).value("verdict")["summary"].toString()));
    }

    void aThreadsStackCountsForTheLineThatStartedIt() {
        const QString file = recordRun(java("Pools", "-Xint -XX:+UseSerialGC"), {"--objects"});
        // Each has 2,000 interpreted frames of about 100 bytes.
        const QJsonObject started = groupNamed(file, "line", markedLine("runtimes/Pools.java"));
        QVERIFY(started["count"].toInt() > 0);
        VERIFY_NEAR(started["bytes"].toDouble() / started["count"].toDouble(), 250'000, 120'000);
    }

    void theFiguresNeedNoCountersFile_data() {
        QTest::addColumn<QString>("option");
        QTest::newRow("deleted") << "-XX:+UsePerfData";
        QTest::newRow("never made") << "-XX:+PerfDisableSharedMem";
    }
    void theFiguresNeedNoCountersFile() {
        QFETCH(QString, option);
        Running target(java("Holders", "-XX:+UseSerialGC " + option));
        QCOMPARE(target.readLine(), "ready");
        for (const QFileInfo& folder : QDir("/tmp").entryInfoList({"hsperfdata_*"}))
            QFile::remove(folder.filePath() + "/" + target.pidText());
        const QString file = censusOf(target);
        QVERIFY(querySql(file, "SELECT max(bytes) FROM samples WHERE name = 'live'").toDouble() > 20'000 * kItem);
        QVERIFY2(!notSeenIn(file).contains("Java"), qPrintable(notSeenIn(file)));
    }

    void thePausesOfACollectionAreNotCountedAsCollections_data() {
        QTest::addColumn<QString>("collector");
        QTest::addColumn<QString>("count");
        QTest::newRow("ZGC") << "-XX:+UseZGC" << "3";
        QTest::newRow("Shenandoah") << "-XX:+UseShenandoahGC" << "";
    }
    void thePausesOfACollectionAreNotCountedAsCollections() {
        QFETCH(QString, collector);
        QFETCH(QString, count);
        Running target(java("Idle", collector));
        QCOMPARE(target.readLine(), "ready");
        for (int collection = 0; collection < 3; ++collection)
            runProgram({"jcmd", target.pidText(), "GC.run"});
        QCOMPARE(querySql(censusOf(target), "SELECT max(value) FROM points WHERE name = 'collections'"), count);
    }

    void aJvmThatTakesNoCommandsStillHasOwners() {
        Running target(java("Holders", "-XX:+UseSerialGC -XX:+DisableAttachMechanism"));
        QCOMPARE(target.readLine(), "ready");
        QCOMPARE(itemsOf(censusOf(target, {"--objects"}), "Holders.SESSIONS"), 20'000);
    }

    void rootCanSampleAnotherUsersJvm() {
        if (geteuid() != 0)
            QSKIP("Only root can change its user");
        Running target(asOrdinaryUser(java("Idle")));
        QCOMPARE(target.readLine(), "ready");
        QFile::remove(socketOf(target)); // One of the JVMs that tests kill may have had this PID.
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        QVERIFY(waitForLines(file));
    }

    void aSocketThatAnotherUserLeftIsNamed() {
        if (geteuid() != 0)
            QSKIP("Only root can change its user");
        Running target(asOrdinaryUser(java("Idle")));
        QCOMPARE(target.readLine(), "ready");
        runProgram({"touch", socketOf(target)});
        const QString file = censusOf(target, {"--objects"});
        QVERIFY(QFile::remove(socketOf(target)));
        VERIFY_CONTAINS(notSeenIn(file), "has left " + socketOf(target) + " behind");
    }

    void aJvmIsLeftAsItWasFound() {
        Running target(java("Idle"));
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects"}));
        const QString ours = QString("tidemark-%1-*").arg(recorder.pid());
        QVERIFY(waitForLines(file));
        recorder.signal(SIGINT);
        QCOMPARE(recorder.finish().status, 0);
        QVERIFY(!runProgram({"jcmd", target.pidText(), "JFR.check"}).out.contains("tidemark"));
        QCOMPARE(QDir("/tmp").entryList({ours, ".attach_pid" + target.pidText()}, QDir::AllEntries | QDir::Hidden),
                 QStringList());
        target.writeLine();
        const Outcome outcome = target.finish();
        QCOMPARE(outcome.status, 0);
        QVERIFY2(!outcome.out.contains("thread dump"), qPrintable(outcome.out));
    }

    void aJvmsFilesArePrivateAndGoWithAKilledRecorder() {
        Running target(java("Idle"));
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        const auto ours = [&] { return QDir("/tmp").entryInfoList({QString("tidemark-%1-*").arg(recorder.pid())}); };
        QVERIFY(waitForLines(file));
        QCOMPARE(ours().size(), 1);
        QCOMPARE(runProgram({"stat", "-c", "%F %a", ours().front().filePath()}).out, "directory 700\n");
        recorder.signal(SIGKILL);
        QTRY_VERIFY_WITH_TIMEOUT(ours().isEmpty(), kPatienceMs);
    }

    void aJvmThatDoesNotAnswerHoldsUpNoRecorder() {
        Running target(java("Idle"));
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file, {"--objects=0.1"}));
        QVERIFY(waitForLines(file));
        target.signal(SIGSTOP);
        QVERIFY(waitForRecording(file, reportOf(file)["duration_s"].toDouble() + 2));
        recorder.signal(SIGTERM);
        // It would wait 30 s for each answer.
        QTRY_VERIFY_WITH_TIMEOUT(!recorder.alive(), 20'000);
        target.signal(SIGCONT);
        QTRY_VERIFY_WITH_TIMEOUT(!runProgram({"jcmd", target.pidText(), "JFR.check"}).out.contains("tidemark"),
                                 kPatienceMs);
    }
};

TIDEMARK_SUITE(JavaTest);

} // namespace tidemark::test

#include "java_test.moc"
