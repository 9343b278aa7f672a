#include "tests/support/stacks.h"

#include <csignal>

namespace tidemark::test {

class StacksTest : public QObject {
    Q_OBJECT

    static QString exact(const QStringList& command) { return recordRun(command, {"--stacks=exact"}); }

private Q_SLOTS:
    void exactModeMatchesKnownAllocationsToTheByte_data() {
        QTest::addColumn<QString>("library");
        for (const char* library : {"libc.so.6", "libjemalloc.so.2", "libtcmalloc_minimal.so.4", "libmimalloc.so"})
            QTest::newRow(library) << library;
    }
    void exactModeMatchesKnownAllocationsToTheByte() {
        QFETCH(QString, library);
        const QString file = scratch("run.tidemark");
        const QStringList preload =
            library == "libc.so.6" ? QStringList() : QStringList{"env", "LD_PRELOAD=" + library};
        const Outcome outcome =
            runProgram(preload + tidemarkCommand({"run", "-q", "--stacks=exact", "-o", file, "--"}) +
                       allocator({"known", "huge"}));
        QCOMPARE(outcome.err, "");
        QCOMPARE(outcome.status, 0);
        const auto sites = groupsIn(file);
        const QMap<QString, qint64> expected{
            {"by_malloc", 100'000},    {"by_calloc", 3330},     {"by_realloc", 12'345},    {"by_reallocarray", 707},
            {"by_aligned", 1200},      {"by_new", 4577},        {"by_strdup", 12},         {"by_vector", 4024},
            {"by_huge", 4 * kGiB + 5}, {"mapPages", 70 * 4096}, {"by_mremap", 700 * 4096}, {"by_inlined", 99}};
        for (const auto& [function, bytes] : expected.asKeyValueRange())
            QVERIFY2(totalIn(sites, function) == bytes,
                     qPrintable(function + " holds " + QString::number(totalIn(sites, function))));
        QCOMPARE(totalIn(sites, "by_malloc", "count"), 100);
        QCOMPARE(totalIn(sites, "by_malloc", "error_bytes"), 0);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "end"}, "thread"), "worker"), 5555);
        QCOMPARE(groupsIn(file, {}, "library").value(0)["name"], "allocator");
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "by_malloc"), 177'700);
    }

    void aBlockIsTemporaryIfNoneWasAllocatedInItsLife() {
        const auto counted = [](const QString& option) {
            return querySql(recordRun(allocator({"temporary"}), {option}),
                            "SELECT max(value) FROM activity WHERE name = 'temporary_allocations'")
                .toDouble();
        };
        VERIFY_NEAR(counted("--stacks=exact"), 400'000, 10);
        // So few samples fit in the ring unread. More would make the agent thin them, and the estimate coarse.
        VERIFY_NEAR(counted("--stack-interval=512KiB"), 400'000, 80'000);
    }

    void aSiteIsItsFunctionFileAndLine() {
        const QList<QByteArray> lines = readFile(sourceFile("tests/targets/allocator.cpp")).split('\n');
        const auto line =
            std::ranges::find_if(lines, [](const QByteArray& text) { return text.contains("malloc(99)"); }) -
            lines.begin() + 1;
        const QString folded =
            runTidemark({"export", exact(allocator({"known"})), "--format", "folded", "--at", "end", "-o", "-"}).out;
        VERIFY_CONTAINS(
            folded, QRegularExpression(
                        QString(R"(;main allocator.cpp:\d+;known allocator.cpp:\d+;by_inlined allocator.cpp:%1 99\n)")
                            .arg(line)));
    }

    void symbolsAreFoundInASeparateFileAndStayInTheRun() {
        const QString program = scratch("stripped");
        runProgram({"objcopy", "--only-keep-debug", allocator({}).first(), program + ".debug"});
        runProgram(
            {"objcopy", "--strip-all", "--add-gnu-debuglink=" + program + ".debug", allocator({}).first(), program});
        const QString withSymbols = exact({program, "known"});
        QFile::remove(program + ".debug");
        QCOMPARE(totalIn(groupsIn(withSymbols), "by_malloc"), 100'000);
        VERIFY_CONTAINS(groupsIn(exact({program, "known"})).value(0)["name"].toString(),
                        QRegularExpression("^stripped\\+0x[0-9a-f]+$"));
    }

    void generatedCodeIsNamedFromThePerfMap() {
        const QString file = exact(allocator({"generated"}));
        QFile::remove("/tmp/perf-" + querySql(file, "SELECT pid FROM processes") + ".map");
        QCOMPARE(totalIn(groupsIn(file), "JS:*compiled"), 6543);
    }

    void sampledEstimatesLieWithinTheirStatedError() {
        const qint64 truth = 20'000'000 + 8 * kMiB / 40 * 40 + 2 * kMiB / 5000 * 5000;
        constexpr int kRuns = 40; // The agent seeds itself, so the bounds below are ones that chance never reaches.
        int outside = 0;
        double sum = 0;
        qint64 errors = 0; // One run's is larger if the agent has had to sample less, on a busy machine.
        for (int run = 0; run < kRuns; ++run) {
            const auto sites = groupsIn(recordRun(allocator({"sampled"}), {}));
            outside += std::abs(totalIn(sites, "hold") - truth) > totalIn(sites, "hold", "error_bytes");
            errors += totalIn(sites, "hold", "error_bytes");
            sum += double(totalIn(sites, "hold")) / double(truth);
        }
        QVERIFY2(outside <= 11, qPrintable(QString::number(outside)));
        VERIFY_NEAR(sum / kRuns, 1, 0.05);
        QVERIFY(errors / kRuns < truth / 5);
    }

    void aPeakBetweenTwoReadingsKeepsItsStack() {
        const QString file = recordRun(allocator({"peak"}), {});
        QCOMPARE(totalIn(groupsIn(file, {}), "brief_peak"), 50 * kMiB);
        QCOMPARE(totalIn(groupsIn(file), "brief_peak"), 0);
    }

    void aFailedReallocKeepsItsBlockAndBecomesAFinding() {
        const QString file = exact(allocator({"fails"}));
        QCOMPARE(totalIn(groupsIn(file), "survives_failure"), 2222);
        const auto failures = findingsOf(reportOf(file), "allocation_failed");
        QCOMPARE(failures.size(), 1);
        QCOMPARE(failures[0]["bytes"].toInteger(), qint64(1) << 46);
        VERIFY_CONTAINS(failures[0]["evidence"]["stack"][0].toString(), "survives_failure allocator.cpp");
    }

    void forksUnderThreadedLoadInheritTheirParentsBlocks() {
        const QString file = exact(allocator({"forks"}));
        const QStringList pids = querySql(file, "SELECT pid FROM processes ORDER BY process_id").split('\n');
        QCOMPARE(pids.size(), 21);
        for (const QString& child : pids.mid(1)) {
            const auto sites = groupsIn(file, {"--pid", child, "--at", "end"});
            QCOMPARE(totalIn(sites, "before_fork"), 3 * kMiB);
            QCOMPARE(totalIn(sites, "in_child"), 2 * kMiB);
        }
        QCOMPARE(totalIn(groupsIn(file, {"--pid", pids[0], "--allocated"}), "in_child"), 0);
    }

    void racingReallocsLeaveNothingBehind() {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "--stacks=exact", "-o", file, "--", "env", "MALLOC_ARENA_MAX=1",
                                          "GLIBC_TUNABLES=glibc.malloc.tcache_count=0"}) +
                         allocator({"serves"}));
        QVERIFY(waitForRecording(file, 1));
        recorder.writeLine();
        QCOMPARE(recorder.finish().status, 0);
        QCOMPARE(notSeenIn(file), "");
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "churn"), 0);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "by_malloc"), 100'000);
    }

    void vforkAndClosedDescriptorsChangeNothing() {
        const QString file = exact(allocator({"vforks"}));
        const auto sites =
            groupsIn(file, {"--at", "end", "--pid", querySql(file, "SELECT pid FROM processes LIMIT 1")});
        QCOMPARE(totalIn(sites, "before_fork") + totalIn(sites, "by_malloc"), 3 * kMiB + 100'000);
        QCOMPARE(totalIn(groupsIn(exact(allocator({"closes"}))), "by_malloc"), 100'000);
    }

    void anExecEndsEveryBlock() {
        const QString file = exact(allocator({"executes"}));
        QCOMPARE(totalIn(groupsIn(file, {"--at", "0.2"}), "before_fork"), 3 * kMiB);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "before_fork"), 0);
        QCOMPARE(totalIn(groupsIn(file, {"--at", "exit"}), "by_malloc"), 100'000);
    }

    void aLibraryLoadedLateThroughRunpathIsNamed() {
        QCOMPARE(totalIn(groupsIn(exact(allocator({"plugin"}))), "from_plugin"), 16'000);
    }

    void aKilledTargetKeepsItsStacks() {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "--stacks=exact", "-o", file, "--"}) + allocator({"serves"}));
        QVERIFY(waitForRecording(file, 0.3));
        kill(querySql(file, "SELECT pid FROM processes").toInt(), SIGKILL);
        QCOMPARE(recorder.finish().status, 137);
        QVERIFY(totalIn(groupsIn(file), "churn") > 0);
    }

    void theTargetOutlivesARecorderThatStopsReading_data() {
        QTest::addColumn<QString>("mode");
        QTest::addColumn<int>("signal");
        QTest::newRow("exact, killed") << "--stacks=exact" << SIGKILL;
        QTest::newRow("sampled, killed") << "--stack-interval=4096" << SIGKILL;
        QTest::newRow("exact, full ring") << "--stacks=exact" << SIGSTOP;
    }
    void theTargetOutlivesARecorderThatStopsReading() {
        QFETCH(QString, mode);
        QFETCH(int, signal);
        const QString file = scratch("run.tidemark");
        // The shell keeps the pipes open after the recorder has gone.
        Running shell(QStringList{"sh", "-c", "exec 3<&0; \"$@\" <&3 & echo $!; sleep 600", "sh"} +
                      tidemarkCommand({"run", mode, "-o", file, "--"}) + allocator({"serves"}));
        const int recorder = shell.readLine().toInt();
        QCOMPARE(shell.readLine(), "ready");
        QVERIFY(waitForRecording(file, 0.5));
        kill(recorder, signal);
        QTest::qWait(3000);
        shell.writeLine();
        QCOMPARE(shell.readLine(), "done");
        if (signal == SIGKILL) {
            QCOMPARE(reportOf(file)["complete"], false);
        } else {
            kill(recorder, SIGCONT);
            QTRY_VERIFY_WITH_TIMEOUT(notSeenIn(file).contains("fell too far behind"), kPatienceMs);
        }
    }

    void theEndIsTheProgramsAndNotItsWrappers() {
        const QString file =
            recordRun(QStringList{"sh", "-c", "\"$@\"; sleep 0.5", "sh"} + scripted("touch=20 sleep=600"), {});
        QCOMPARE(totalIn(groupsIn(file), "touch"), 20 * kMiB);
    }

    void theAgentsOwnRingIsNotCalledGrowth() {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "--stack-interval=16MiB", "-o", file, "--"}) + allocator({"serves"}));
        QVERIFY(waitForRecording(file, 4));
        recorder.finish();
        QCOMPARE(reportOf(file).value("verdict")["growing"], false);
    }

    void findingsAndRangesNameTheirSites() {
        const QString file = recordRun(allocator({"story"}), {"--stack-interval", "16KiB"});
        const QJsonObject report = reportOf(file);
        VERIFY_CONTAINS(report["verdict"]["summary"].toString(),
                        QRegularExpression("(comes from|made at) leak allocator.cpp"));
        VERIFY_CONTAINS(findingsOf(report, "notch").value(0).value("evidence")["sites"][0].toString(),
                        "buffer allocator.cpp");
        const auto changes = groupsIn(file, {"--from", "1", "--to", "3"});
        QCOMPARE(totalIn({changes.value(0)}, "buffer", "change_bytes"), -30 * kMiB);
        VERIFY_NEAR(totalIn(changes, "leak", "change_bytes"), 16e6, 4e6);
        const auto survivors = groupsIn(file, {"--from", "0", "--to", "1", "--surviving"});
        QCOMPARE(totalIn(survivors, "buffer"), 0);
        VERIFY_NEAR(totalIn(survivors, "leak"), 8e6, 4e6);
    }
};

TIDEMARK_SUITE(StacksTest);

} // namespace tidemark::test

#include "stacks_test.moc"
