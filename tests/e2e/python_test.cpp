#include "model/core/units.h"
#include "tests/support/pythons.h"
#include "tests/support/stacks.h"

#include <QJsonArray>
#include <csignal>

namespace tidemark::test {

class PythonTest : public QObject {
    Q_OBJECT

    /// The site of the line of objects.py that ends in this comment.
    static QString siteOf(const QString& function, const QString& comment) {
        const QString source = readFile(sourceFile("tests/targets/objects.py"));
        return QString("%1 objects.py:%2")
            .arg(function)
            .arg(source.left(source.indexOf("# " + comment)).count('\n') + 1);
    }

    static QJsonObject named(const QList<QJsonObject>& groups, const QString& name) {
        const auto group = std::ranges::find(groups, name, [](const QJsonObject& g) { return g["name"].toString(); });
        return group == groups.end() ? QJsonObject() : *group;
    }

    /// A line's stated error is two standard deviations, and is larger on a busy machine.
    static void checkSampled(const QJsonObject& line, double truth) {
        VERIFY_NEAR(line["bytes"].toDouble(), truth, std::min(3 * line["error_bytes"].toDouble(), 0.75 * truth));
    }

    static void checkLeakIsNamed(const QString& file) {
        const QJsonObject report = reportOf(file);
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(), "objects.pool.done explains");
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(),
                        QRegularExpression("keeps gaining bytes(, dict)? and Task objects, made at "));
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(), "made at " + siteOf("leaks", "LEAKED"));
        // As tracemalloc counts the line. Python 3.10 makes a Task's values on another.
        checkSampled(named(groupsIn(file), siteOf("leaks", "LEAKED")),
                     QLatin1String(QTest::currentDataTag()) == QLatin1String("3.10") ? 39e6 : 42e6);
    }

private Q_SLOTS:
    void aLeakAndAFullCacheAreNamedByLineTypeAndOwner_data() { addPythonRows(); }
    void aLeakAndAFullCacheAreNamedByLineTypeAndOwner() {
        FETCH_PYTHON();
        const QString file = recordRun(objects(python, "leaks"), {"--objects=0.5"});
        checkLeakIsNamed(file);
        const auto sites = groupsIn(file);
        checkSampled(named(sites, siteOf("parse", "CACHED")), 2048 * 8034);
        QVERIFY(named(sites, siteOf("leaks", "NUMPY"))["bytes"].toInteger() >= 3 * kMiB);
        const auto packages = groupsIn(file, {"--at", "end"}, "library");
        QVERIFY(totalIn(packages, "objects") > 40e6 && totalIn(packages, "numpy") > 1e6);
        // On a busy machine the last census is early, and has fewer of the tasks that checkLeakIsNamed adds up.
        const auto owners = groupsIn(file, {"--at", "end"}, "owner");
        const double tasks = named(groupsIn(file, {"--at", "end"}, "type"), "Task")["count"].toDouble();
        VERIFY_NEAR(named(owners, "objects.pool.done")["bytes"].toDouble() / tasks, 420, 110);
        VERIFY_NEAR(named(owners, "objects.parse (lru_cache)")["bytes"].toDouble(), 2048 * 8034, 0.5e6);
        VERIFY_CONTAINS(runTidemark({"report", file}).out, "objects.parse's lru_cache stopped growing at 1");

        // Arenas are not counted again, and NumPy's own frames lie under the line that called it.
        QVERIFY(querySql(file, "SELECT max(bytes) FROM samples WHERE name = 'mapped'").toDouble() -
                    querySql(
                        file,
                        "SELECT bytes FROM samples WHERE name = 'mapped' AND time_s < 2.5 ORDER BY time_s DESC LIMIT 1")
                        .toDouble() <
                2e6);
        const QString stacks = runTidemark({"export", file, "--format", "folded", "--at", "end"}).out;
        QVERIFY2(stacks.contains(QRegularExpression("<module> objects.py:\\d+;" + siteOf("leaks", "NUMPY") +
                                                    ";[^\n]*(_multiarray_umath|array_zeros)")),
                 qPrintable(stacks.split('\n').filter(siteOf("leaks", "NUMPY")).join('\n')));
    }

    void attachingSeesOlderObjectsAndNewLines_data() { addPythonRows(); }
    void attachingSeesOlderObjectsAndNewLines() {
        FETCH_PYTHON();
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        Running target(objects(python, "leaks"));
        QCOMPARE(target.readLine(), "ready");
        const QString file = scratch("attached.tidemark");
        Running recorder(tidemarkCommand({"attach", "-o", file, "--stacks", "--objects=0.5", target.pidText()}));
        QVERIFY(waitForAgent(file));
        QCOMPARE(target.finish().status, 0);
        QCOMPARE(recorder.finish().status, 0);
        checkLeakIsNamed(file);
        QVERIFY(named(groupsIn(file, {"--at", "end"}, "owner"), "objects.parse (lru_cache)")["bytes"].toDouble() >
                16e6);
    }

    void aForkedWorkerInAVirtualEnvironmentIsCovered() {
        const QString environment = scratch("venv");
        QCOMPARE(runProgram({"/usr/bin/python3", "-m", "venv", "--without-pip", "--system-site-packages", environment})
                     .status,
                 0);
        const QString file = scratch("forks.tidemark");
        Running recorder(tidemarkCommand(QStringList{"run", "-o", file, "--objects=0.2", "--"} +
                                         objects(environment + "/bin/python", "forks")));
        const QStringList ofWorker{"--at", "end", "--pid", recorder.readLine()};
        QTRY_COMPARE_WITH_TIMEOUT(named(groupsIn(file, ofWorker, "type"), "Task")["count"], 200000, kPatienceMs);
        // Not by rank: where NumPy uses OpenBLAS, that reserves more.
        const auto madeTheTasks = [](const QJsonObject& site) {
            return site["name"].toString().contains("<genexpr> objects.py:") && site["bytes"].toInteger() > 10 * kMiB;
        };
        QTRY_VERIFY_WITH_TIMEOUT(std::ranges::any_of(groupsIn(file, ofWorker), madeTheTasks), kPatienceMs);
        QCOMPARE(recorder.finish().status, 0);
    }

    void everyChoiceOfAllocatorCountsEachByteOnce() {
        for (const QString choice : {"pymalloc", "malloc", "debug"}) {
            const QString file = recordRun(
                {"env", "PYTHONMALLOC=" + choice, "/usr/bin/python3", "-c",
                 "import os, time\nk = [b'x' * (400 + i % 2) for i in range(100000)]\ntime.sleep(.3)\nos._exit(0)"},
                {});
            VERIFY_NEAR(groupsIn(file).value(0)["bytes"].toDouble(), 45e6, 10e6);
        }
    }

    void largeObjectsDoNotInflateTheSmallOnesBesideThem() {
        const auto sites = groupsIn(recordRun({"/usr/bin/python3", "-c",
                                               "import os, time\nk = [None] * 200000\nfor i in range(200000):\n"
                                               " k[i] = b'x' * (94 + i % 2)\n passing = b'x' * (2000 + i % 2)\n"
                                               "time.sleep(.3)\nos._exit(0)"},
                                              {}));
        checkSampled(named(sites, "<module> <string>:4"), 200000 * 127.5); // A bytes object has 33 bytes of its own.
    }

    void aLineIsStillMeasuredWhileTheRecorderIsHeldUp() {
        const QString file = scratch("run.tidemark");
        const QString program = "import os\nk = [None] * 400000\nprint('ready'); input()\n"
                                "for i in range(400000): k[i] = b'x' * (94 + i % 2)\n"
                                "print('done'); input(); os._exit(0)";
        Running recorder(
            tidemarkCommand({"run", "-o", file, "--stack-interval", "4KiB", "--", "/usr/bin/python3", "-uc", program}));
        QCOMPARE(recorder.readLine(), "ready");
        QVERIFY(waitForRecording(file, 0.2));
        recorder.signal(SIGSTOP);
        recorder.writeLine();
        QCOMPARE(recorder.readLine(), "done");
        recorder.signal(SIGCONT);
        recorder.writeLine();
        QCOMPARE(recorder.finish().status, 0);
        // Its 12,000 samples are more than the ring holds.
        const QJsonObject line = named(groupsIn(file), "<module> <string>:4");
        checkSampled(line, 400000 * 127.5);
        QVERIFY(line["error_bytes"].toDouble() < 5e6);
    }

    void largeBlocksAreSeenHoweverTheyAreAskedFor_data() { addPythonRows(); }
    void largeBlocksAreSeenHoweverTheyAreAskedFor() {
        FETCH_PYTHON();
        const auto sites = groupsIn(
            recordRun({python, "-c",
                       "import os, time\na = bytes(9 << 20)\nb = bytearray(1 << 20)\nb *= 7\nc "
                       "= b'x' * (5 << 20)\ntry: b *= 1 << 36\nexcept MemoryError: pass\ntime.sleep(.3)\nos._exit(0)"},
                      {}));
        for (const auto& [line, mebibytes] : {std::pair(2, 9), {4, 7}, {5, 5}})
            VERIFY_NEAR(named(sites, QString("<module> <string>:%1").arg(line))["bytes"].toDouble(), mebibytes * kMiB,
                        kMiB / 2.0);
    }

    void otherInterpretersGetANoteAndNativeData_data() {
        QTest::addColumn<QString>("python");
        QTest::addColumn<QString>("note");
        QTest::newRow("3.9") << fetchedPython("3.9") << "older than 3.10";
        QTest::newRow("3.14t") << fetchedPython("3.14t") << "free-threaded build of Python 3.14";
    }
    void otherInterpretersGetANoteAndNativeData() {
        FETCH_PYTHON();
        QFETCH(QString, note);
        const QString file = recordRun({python, "-c", "import time; k = bytes(9 << 20); time.sleep(1)"}, {"--objects"});
        QCOMPARE(notSeenIn(file).count(note), 2);
        QVERIFY(groupsIn(file, {"--at", "peak"}).value(0)["bytes"].toInteger() >= 9 * kMiB);
        VERIFY_CONTAINS(runTidemark({"groups", file, "--by", "type"}).err, note);
    }

    void anAnswerSaysWhenItWasCounted() {
        const QString file = recordRun({"/usr/bin/python3", "-c", "import time; time.sleep(3)"}, {});
        const double last = querySql(file, "SELECT max(time_s) FROM holdings").toDouble();
        QVERIFY(last > 0);
        VERIFY_NEAR(runTidemark({"groups", file, "--by", "type", "--at", "end", "--json"}).json()["to_s"].toDouble(),
                    last, 0.001);
    }

    void censusesCanBeTurnedOff() {
        const QString file = recordRun({"/usr/bin/python3", "-c", "import time; time.sleep(1)"}, {"--no-objects"});
        QCOMPARE(querySql(file, "SELECT count(*) FROM holdings"), "0");
        VERIFY_CONTAINS(runTidemark({"groups", file, "--by", "owner"}).err, "without --no-objects");
        VERIFY_CONTAINS(runTidemark({"run", "--objects", "--no-objects", "--", "true"}).err, "contradict");
    }
};

TIDEMARK_SUITE(PythonTest);

} // namespace tidemark::test

#include "python_test.moc"
