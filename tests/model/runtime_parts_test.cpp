// The parts of the runtimes that can be tested on plain values.
#include "model/runtimes/go/profile_rates.h"
#include "model/runtimes/graph/dominators.h"
#include "model/runtimes/jvm/counters.h"
#include "model/runtimes/jvm/objects.h"
#include "model/runtimes/jvm/pause_forecast.h"
#include "model/runtimes/python/lasting_locals.h"
#include "model/system/limits.h"
#include "tests/support/testing.h"

#include <QDir>
#include <variant>

namespace tidemark::test {

class RuntimePartsTest : public QObject {
    Q_OBJECT

    /// An hsperfdata file with these counters, each a number or a text.
    static jvm::Counters countersWith(const std::map<std::string, std::variant<std::int64_t, std::string>>& values) {
        const auto bytesOf = [](const auto& value) {
            return std::string(reinterpret_cast<const char*>(&value), sizeof value);
        };
        std::string file = "\xCA\xFE\xC0\xC0" + std::string(20, 0) + bytesOf(28);
        for (const auto& [name, value] : values) {
            const std::string data = value.index() == 0 ? bytesOf(std::get<0>(value)) : std::get<1>(value) + '\0';
            const int dataAt = 21 + int(name.size());
            file += bytesOf(std::array{dataAt + int(data.size()), 20, 0, 0, dataAt});
            file += name + '\0';
            file += data;
        }
        return jvm::Counters(file);
    }

private Q_SLOTS:
    void edenIsTrustedOnlyWhereItIsCountedBetweenCollections() {
        QVERIFY(countersWith({{"sun.gc.policy.name", "Copy:MSC"}, {"sun.os.hrt.ticks", 5}}).countsEden());
        QVERIFY(!countersWith({{"sun.gc.policy.name", "Copy:MSC"}}).countsEden());
        QVERIFY(countersWith({{"sun.gc.policy.name", "GarbageFirst"}}).countsEden());
        QVERIFY(countersWith({{"sun.gc.collector.0.name", "Shenandoah partial"}}).countsGarbageAsSurvivors());
    }

    void aFullOldGenerationLeavesOnlyEden() {
        const auto roomWith = [](std::int64_t inOld) {
            return countersWith({{"sun.gc.policy.name", "ParScav:MSC"},
                                 {"sun.gc.generation.0.space.0.capacity", 200},
                                 {"sun.gc.generation.1.maxCapacity", 1000},
                                 {"sun.gc.generation.1.space.0.used", inOld}})
                .roomOnceOldIsFull();
        };
        QCOMPARE(roomWith(999), 1200);
        QVERIFY(!roomWith(900));
    }

    void aHistogramThatWasCutOffIsNoAnswer() {
        const std::string whole =
            " num  #instances  #bytes  class name (module)\n---\n   1:  10  4160  [B (java.base@17)\n"
            "   2:  3  72  Orders$Order\nTotal  13  4232\n";
        QCOMPARE(jvm::parseHistogram(whole),
                 (std::map<std::string, Count>{{"byte[]", {4160, 10}}, {"Orders$Order", {72, 3}}}));
        for (std::size_t length = 0; length < whole.size(); ++length)
            VERIFY_CONTAINS(errorOf([&] { jvm::parseHistogram(whole.substr(0, length)); }), "cut off");
    }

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

    void aPauseIsForecastFromTheLastOneAndTheWorstForWhatIsNew() {
        jvm::PauseForecast forecast(1e-3);
        QVERIFY(forecast.allows(60) && !forecast.allows(61));
        forecast.learn(50, 5ms);
        QVERIFY(forecast.allows(105) && !forecast.allows(106));
        forecast.learn(50, 500ms); // A collection fell into it.
        QVERIFY(forecast.allows(60) && !forecast.allows(61));
    }

    void goSamplesKeepTheRateThatTheyWereTakenAt() {
        go::ProfileRates rates;
        const auto read = [&](std::int64_t rate, double taken, double live) {
            rates.begin(rate);
            return rates.blocksOf(1, 8, taken, live) * 8; // So small a block stands for as many bytes as the rate.
        };
        VERIFY_NEAR(read(64 * kKiB, 100, 100), 100 * 64 * kKiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 110, 110), 110 * 64 * kKiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 112, 112), 110 * 64 * kKiB + 8 * kMiB, kKiB);
        VERIFY_NEAR(read(4 * kMiB, 120, 110), 110 * 64 * kKiB, kKiB);
        QVERIFY(rates.changed());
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
