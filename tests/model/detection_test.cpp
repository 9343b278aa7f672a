#include "model/analysis/diagnosis/report.h"
#include "model/analysis/wording/report_words.h"
#include "tests/model/generated_series.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class DetectionTest : public QObject {
    Q_OBJECT

    using Truth = std::function<double(double)>;

    static Truth harmless(const QString& name, Generator& g) {
        const double size = g.between(0.1, 1);
        const double at = g.between(0.15, 0.8);
        const double second = g.between(0.1, 0.97);
        const double teeth = g.between(4, 25);
        const double quick = g.between(0.01, 0.08);
        const double slow = g.between(0.1, 0.4);
        if (name == "wandering")
            g.kind = Generator::Noise::Wandering;
        const QMap<QString, Truth> truths{
            {"sawtooth", [=](double x) { return 1 + size * std::fmod(x * teeth + at, 1); }},
            {"steps", [=](double x) { return 1 + (x > at) * size + (x > second) * size / 2; }},
            {"warm-up", [=](double x) { return 1 - 0.9 * std::exp(-x / quick); }},
            {"warm-up and sawtooth",
             [=](double x) { return 1 - 0.9 * std::exp(-x / quick) + size / 3 * std::fmod(x * teeth, 1); }},
            {"cache that fills", [=](double x) { return 1 + size * std::min(1.0, x / at); }},
            {"cache that saturates", [=](double x) { return 1 + size * (1 - std::exp(-x / slow)); }},
            {"requests", [=, &g](double) { return 1 + 1.5 * g.between(0, 1); }},
            {"daily cycle", [=](double x) { return 1 + size / 5 * std::sin(6.283 * (x * teeth + at)); }},
        };
        return truths.value(name, [](double) { return 1; });
    }

    static void addHarmlessRows(const QStringList& names) {
        QTest::addColumn<QString>("name");
        for (const QString& name : names)
            QTest::newRow(qPrintable(name)) << name;
    }

    static Run anonymousCurve(const std::function<double(double)>& mebibytesAt) {
        Run run{.info = {.source = "mprof", .interval = 100ms, .duration = 120s, .complete = true}};
        Process& process = run.addProcess();
        process.life = {0s, 120s};
        process.readings = 1201;
        for (Time time{}; time <= 120s; time += 100ms)
            run.series[SeriesKey::of(Metric::Rss, process.id)].append(
                {time, Bytes(mebibytesAt(toSeconds(time)) * kMiB)});
        return run;
    }

private Q_SLOTS:
    void aShortLeakIsGrowingWheneverItsProcessEnds() {
        for (Time end = 2100ms; end < 2200ms; end += 7ms) {
            Series series;
            for (Bytes i = 0; i <= 21; ++i)
                series.append({i * 100ms, 2 * kMiB + i * 1'000'000 - (i == 21 ? 600'000 : 0)});
            series.holdUntil(end);
            QVERIFY(shapeOf(series, {.spacing = 100ms, .ended = true}).ongoingGrowth());
        }
    }
    void aCurveThatDoublesInSmearedStepsIsNotSteady() {
        // As recorded of tests/targets/job.py on a machine with slow page faults, every 100 ms.
        std::vector<double> mebibytes{0.05, 4.81, 12.31, 38.58, 82.58, 112.58};
        mebibytes.insert(mebibytes.end(), 12, 135.84);
        mebibytes.push_back(206.59);
        mebibytes.insert(mebibytes.end(), 12, 215.84);
        mebibytes.insert(mebibytes.end(), 15, 265.85);
        Series series;
        for (Time time{}; const double each : mebibytes)
            series.append({std::exchange(time, time + 100ms), Bytes(each * kMiB)});
        QVERIFY(shapeOf(series, {.spacing = 100ms}).trend.course != Course::Steady);
    }
    void clearNotchesAreFoundAndNothingElse() {
        int planted = 0;
        int found = 0;
        int reported = 0;
        for (unsigned seed = 0; seed < 600; ++seed) {
            Generator g(seed);
            std::vector<std::array<double, 4>> notches; // Start, depth, length, and whether it refills gradually.
            for (double at = g.between(0.08, 0.3); at < 0.9;) {
                if (!g.nearGap(at))
                    notches.push_back({at, std::max(10 * g.noise / g.level, 0.01) * g.between(1, 3),
                                       seed % 6 == 2 ? 9 : g.between(0.01, 0.05), double(seed % 2)});
                at += g.between(0.1, 0.3);
            }
            const double slope = seed % 11 < 5 ? g.between(0, 0.5) : 0;
            const Shape shape = g.shape([&](double x) {
                double size = 3 + slope * x;
                for (const auto& [at, depth, length, gradual] : notches)
                    size -= x >= at && x < at + length ? depth * (1 - gradual * (x - at) / length) : 0;
                return size;
            });
            const int before = found;
            for (const auto& notch : notches)
                found += std::ranges::any_of(shape.notches, [&](const Notch& seen) {
                    return std::abs(toSeconds(seen.when.from) - notch[0] * g.duration()) <= 4 * g.interval;
                });
            planted += int(notches.size());
            reported += int(shape.notches.size());
            if (qEnvironmentVariableIsSet("VERBOSE") &&
                (found - before != int(notches.size()) || notches.size() != shape.notches.size()))
                qInfo("seed %u: %d of %zu, %zu reported", seed, found - before, notches.size(), shape.notches.size());
        }
        qInfo("recall %.1f%%, precision %.1f%% over %d notches", 100.0 * found / planted, 100.0 * found / reported,
              planted);
        QVERIFY(found >= 0.98 * planted);
        QVERIFY(found >= 0.98 * reported);
    }

    void leakFreeSeriesAreNotCalledGrowing_data() {
        addHarmlessRows({"noise", "wandering", "sawtooth", "steps", "warm-up", "warm-up and sawtooth",
                         "cache that fills", "cache that saturates", "daily cycle", "requests"});
    }
    void leakFreeSeriesAreNotCalledGrowing() {
        QFETCH(QString, name);
        QStringList alarms;
        for (unsigned seed = 0; seed < 300; ++seed) {
            Generator g(seed);
            if (g.shape(harmless(name, g)).ongoingGrowth())
                alarms.append(QString::number(seed));
        }
        qInfo("%lld of 300", alarms.size());
        // A random walk does sometimes climb for a whole run, and nothing tells that from a leak.
        QVERIFY2(alarms.size() <= (name == "wandering" ? 10 : 5), qPrintable(alarms.join(' ')));
    }

    void leaksAreFoundAtTheirRate_data() {
        addHarmlessRows({"noise", "sawtooth", "steps", "warm-up", "stairs", "late", "daily cycle"});
    }
    void leaksAreFoundAtTheirRate() {
        QFETCH(QString, name);
        QStringList missed;
        int covered = 0;
        for (unsigned seed = 0; seed < 200; ++seed) {
            Generator g(seed);
            const double leak = g.between(0.3, 1);
            const double stairs = std::round(g.between(12, 60));
            const Truth rest = harmless(name, g);
            const Shape shape = g.shape([&](double x) {
                return rest(x) + leak * (name == "stairs" ? std::floor(x * stairs) / stairs
                                         : name == "late" ? std::max(0.0, x - 0.6)
                                                          : x);
            });
            const double rate = leak * g.level / g.duration();
            const Growth* growth = shape.ongoingGrowth();
            if (!growth || std::abs(growth->rate - rate) > 0.1 * rate)
                missed.append(QString("%1:%2").arg(seed).arg(growth ? growth->rate / rate : 0, 0, 'f', 2));
            covered += growth && std::abs(growth->rate - rate) <= growth->rateError + rate / 1000;
        }
        qInfo("%lld of 200 missed; %d within the stated interval", missed.size(), covered);
        QVERIFY2(missed.size() <= 10, qPrintable(missed.join(' ')));
        QVERIFY(name != "noise" || covered >= 180);
    }

    void aLeakSmallerThanItsRequestsShowsInTheFloor() {
        int found = 0;
        for (unsigned seed = 0; seed < 100; ++seed) {
            Generator g(seed);
            const Shape shape = g.shape([&](double x) { return 1 + x + std::max(0.0, g.between(-0.5, 2)); });
            const double rate = g.level / g.duration();
            found += shape.ongoingGrowth() && std::abs(shape.ongoingGrowth()->rate - rate) < rate / 4;
        }
        qInfo("%d of 100", found);
        QVERIFY(found >= 90);
    }

    void aBriefJumpIsOneSpikeAndNoNotch() {
        const Report report = analyse(anonymousCurve([](double t) { return t > 50 && t < 50.5 ? 300 : 100; }));
        QCOMPARE(report.findings.size(), 1);
        QCOMPARE(report.findings[0].kind(), FindingKind::Spike);
        QCOMPARE(report.findings[0].bytes, 200 * kMiB);
    }

    void aStartThatACreepFollowsIsStillAStart() {
        const auto creep = [](double t) { return std::min(t, 8.0) / 4; };
        const Report report = analyse(anonymousCurve([&](double t) { return t < 0.1 ? 4 : 40 + creep(t); }));
        VERIFY_NEAR(double(report.total.baseline), 41.0 * kMiB, 1.5 * kMiB);
        QCOMPARE(report.verdict.growing(), false);
    }

    void aTinyNotchInAHugeProcessCounts() {
        const Report report = analyse(anonymousCurve([](double t) { return t > 50 ? 500'000 - 0.5 : 500'000; }));
        QCOMPARE(report.findings.at(0).bytes, kMiB / 2);
    }

    void sensitivityDecidesAboutABorderlineNotch() {
        std::mt19937 random(3);
        const Run run = anonymousCurve(
            [&](double t) { return 100 + std::normal_distribution()(random) - (t > 50 && t < 60 ? 7 : 0); });
        QCOMPARE(analyse(run, Sensitivity::Low).total.notches.size(), 0);
        QCOMPARE(analyse(run, Sensitivity::High).total.notches.size(), 1);
    }

    void aFallToTheStartAndANewWarmUpIsAnInferredRestart() {
        const Report report = analyse(anonymousCurve([](double t) {
            const double age = std::fmod(t + 0.01, 41);
            return 8 + 40 * std::min(age, 2.0) + age;
        }));
        QCOMPARE(report.lanes.restarts.size(), 2);
        QVERIFY(report.lanes.restarts[0].inferred);
        QVERIFY(std::ranges::none_of(report.findings,
                                     [](const Finding& finding) { return finding.kind() == FindingKind::Notch; }));
        VERIFY_NEAR(*report.verdict.bytesPerSecond(), kMiB, kMiB / 20.0);
        QVERIFY(analyse(anonymousCurve([](double t) { return 8 + 4 * std::fmod(t, 20); })).lanes.restarts.empty());
    }

    void aTotalThatRisesInFewReadingsIsNotCalledSteady() {
        Run run = anonymousCurve([](double) { return 100; });
        run.processes.push_back(run.processes[0]);
        run.processes[1].id = ProcessId(2);
        run.series[SeriesKey::of(Metric::Rss, ProcessId(2))] = run.seriesOf(Metric::Rss, ProcessId(1));
        for (int reading = 0; reading <= 10; ++reading)
            run.series[SeriesKey::of(Metric::Pss, ProcessId::Tree)].append(
                {run.info.duration * reading / 10, (100 + 10 * reading) * kMiB});
        VERIFY_CONTAINS(summaryOf(run, analyse(run)).c_str(), "Growing 50.0 MiB/min in total");
    }

    void anAbsurdRateDoesNotWrapAround() {
        Growth growth{.when = {0s, 1h}};
        growth.rate = 1e30;
        QVERIFY(growth.rise() > 0);
    }

    void aShortRunSaysThatItIsTooShort() {
        Run run = anonymousCurve([](double t) { return 10 + t; });
        run.processes[0].life.to = run.info.duration = 1s;
        QVERIFY(!analyse(run).verdict.growing());
        VERIFY_CONTAINS(summaryOf(run, analyse(run)).c_str(), "Too short");
    }
};

TIDEMARK_SUITE(DetectionTest);

} // namespace tidemark::test

#include "detection_test.moc"
