// The parts of the runtimes that can be tested on plain values.
#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/python/lasting_locals.h"
#include "model/runtimes/python/open_calls.h"
#include "model/system/limits.h"
#include "tests/support/made_image.h"
#include "tests/support/testing.h"

#include <QDir>

namespace tidemark::test {

class RuntimePartsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aLocalPassesOnceItHasLetGoOften() {
        python::LastingLocals locals;
        for (Address census = 1; census <= 12; ++census) {
            python::LastingLocals::Bindings now{{"rows", {16}}, {"self", {census < 4 ? 32 * census : 32}}};
            for (Address thread = 0; thread < census; ++thread)
                now["state"].insert(1024 + 16 * thread);
            if (census != 6)
                now["missedOnce"] = {48};
            if (census % 2 == 1)
                now["request"] = {64};
            if (census >= 9)
                now["late"] = {80};
            locals.see(now);
        }
        for (const char* name : {"rows", "state", "missedOnce", "late"})
            QVERIFY2(!locals.passes(name), name);
        for (const char* name : {"self", "request", "unknown"})
            QVERIFY2(locals.passes(name), name);
        QCOMPARE(locals.firstSeen("missedOnce"), 1);
        QCOMPARE(locals.firstSeen("late"), 9);
    }

    void aTaskThatHasEndedSinceItsStackWasReadIsStillATask() {
        const MadeImage image;
        CensusBudget budget;
        TargetMemory memory(image, budget, TargetMemory::kSmallestCopy);
        python::Objects objects({.identity = {python::Build::Supported, 0x030B'0000}}, memory);
        python::Heap heap(objects);
        const std::array stacks{python::CallStack{{.frame = 16, .code = 1024},
                                                  {.frame = 32, .code = 2048},
                                                  {.frame = 48, .code = 3072, .isCoroutine = true},
                                                  {.frame = 64, .code = 4096, .isCoroutine = true}}};
        const python::OpenCalls open(heap, stacks, {}, [](const auto&) { return true; });
        QStringList places;
        for (const python::OpenCall& call : open.all())
            places << QString("%1 %2").arg(call.ofMainThread ? "main" : "task").arg(call.depth);
        QCOMPARE(places.join(", "), "main 0, main 1, task 0, task 1");
    }

    void theSearchForOwnersStopsWhenAsked() {
        Edges list;
        for (Node node = 1; node < 100'000; ++node) {
            list.targets.push_back(node + 1);
            list.ends.push_back(node);
        }
        list.ends.push_back(list.targets.size());
        std::stop_source stop;
        CensusBudget budget(stop.get_token());
        const std::array roots{std::vector<Node>{1}};
        QCOMPARE(dominatorsOf(list, roots, budget).parent.back(), 99'999);
        stop.request_stop();
        QCOMPARE(errorOf([&] { dominatorsOf(list, roots, budget); }), "the census was stopped.");
    }

    void theTightestOfAllLimitsIsWhatIsLeft_data() {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("content");
        QTest::addColumn<int>("leftMib");
        QTest::newRow("the machine") << "unused" << "" << 1000;
        QTest::newRow("strict overcommit") << "proc/sys/vm/overcommit_memory" << "2" << 300;
        QTest::newRow("memory.max above") << "cgroup/a/memory.max" << QString::number(200 * kMiB) << 120;
        QTest::newRow("memory.high") << "cgroup/a/b/memory.high" << QString::number(100 * kMiB) << 50;
        QTest::newRow("ulimit -v") << "proc/7/limits" << QString("Max address space %1 unlimited").arg(500 * kMiB)
                                   << 100;
        QTest::newRow("ulimit -d") << "proc/7/limits" << QString("Max data size %1 unlimited").arg(90 * kMiB) << 70;
    }
    void theTightestOfAllLimitsIsWhatIsLeft() {
        QFETCH(QString, file);
        QFETCH(QString, content);
        QFETCH(int, leftMib);
        const QString root = scratch("machine");
        const std::pair<QString, QString> files[] = {
            {"proc/meminfo", "MemAvailable: 1024000 kB\nCommitLimit: 409600 kB\nCommitted_AS: 102400 kB"},
            {"proc/self/mountinfo", "30 20 0:26 / " + root + "/cgroup rw - cgroup2 cgroup2 rw"},
            {"proc/7/cgroup", "0::/a/b"},
            {"proc/7/status", "VmSize:\t409600 kB\nVmData:\t20480 kB"},
            {"cgroup/a/memory.current", QString::number(80 * kMiB)},
            {"cgroup/a/b/memory.current", QString::number(50 * kMiB)},
            {"cgroup/a/b/cgroup.procs", "7"},
            {file, content}};
        for (const auto& [name, text] : files) {
            QFile made(root + "/" + name);
            QVERIFY(QDir().mkpath(QFileInfo(made).path()) && made.open(QIODevice::WriteOnly));
            made.write(text.toUtf8() + "\n");
        }
        QCOMPARE(memoryLeftFor(Proc(root.toStdString() + "/proc"), 7).value_or(-1), leftMib * kMiB);
    }
};

TIDEMARK_SUITE(RuntimePartsTest);

} // namespace tidemark::test

#include "runtime_parts_test.moc"
