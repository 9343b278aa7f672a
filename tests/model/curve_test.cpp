// The trend engine, on curves shaped like production's.
#include "model/analysis/wording/report_words.h"
#include "tests/support/curve_families.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class CurveTest : public QObject {
    Q_OBJECT

    static CurveMaker made(const CurveFamily& family, unsigned seed) {
        CurveMaker maker(seed * 131 + unsigned(&family - std::begin(kFamilies)));
        family.make(maker);
        return maker;
    }

    /// 100 MiB times `levels` of the share of the run, with a little noise.
    static Readings curve(Time length, const std::function<double(double)>& levels) {
        std::mt19937 random(1);
        std::normal_distribution noise(0.0, 0.002);
        Readings readings;
        for (int i = 0; i <= 2000; ++i)
            readings.add(toSeconds(length) * i / 2000, 100.0 * kMiB * (levels(i / 2000.0) + noise(random)), false);
        return readings;
    }

    static QString summary(const Run& run) { return QString::fromStdString(summaryOf(run, analyse(run))); }

private Q_SLOTS:
    void everyFamilyIsJudgedRight() {
        QStringList wrong;
        for (const CurveFamily& family : kFamilies) {
            for (unsigned seed = 0; seed < 4; ++seed) {
                CurveMaker maker = made(family, seed);
                const Verdict verdict = analyse(runOf(maker.readings())).verdict;
                if ((verdict.growing() == true) != (maker.slope > 0) ||
                    std::size_t(verdict.restarts) != maker.restarts ||
                    std::abs(verdict.bytesPerSecond().value_or(0) - maker.rate()) > maker.rate() / 4)
                    wrong.append(QString("%1 #%2").arg(family.name).arg(seed));
            }
        }
        QVERIFY2(wrong.size() <= 2, qPrintable(wrong.join(", ")));
    }

    void fourReadingsStillSayHowFarTheyMoved() {
        Readings readings;
        for (const auto& [time, value] : {std::pair(7.0, 25.0), {12, 45}, {20, 67}, {33, 112}})
            readings.add(time, value * kMiB, false);
        QCOMPARE(trendOf(readings, {.fewestReadings = 4}).moved, 87 * kMiB);
    }

    void theAnswerDoesNotDependOnHowItWasMeasured_data() {
        QTest::addColumn<double>("unit");
        QTest::addColumn<double>("pace");
        QTest::addColumn<double>("added");
        QTest::addColumn<int>("stride");
        QTest::newRow("unit") << 1024.0 << 1.0 << 0.0 << 1;
        QTest::newRow("time scale") << 1.0 << 60.0 << 0.0 << 1;
        QTest::newRow("constant") << 1.0 << 1.0 << 0.3 << 1;
        QTest::newRow("halved rate") << 1.0 << 1.0 << 0.0 << 2;
    }
    void theAnswerDoesNotDependOnHowItWasMeasured() {
        QFETCH(double, unit);
        QFETCH(double, pace);
        QFETCH(double, added);
        QFETCH(int, stride);
        for (const CurveFamily& family : kFamilies) {
            CurveMaker maker = made(family, 5);
            const Readings readings = maker.readings();
            if (maker.restarts > 0)
                continue;
            Readings changed;
            for (std::size_t i = 0; i < readings.size(); i += stride)
                changed.add(readings.time[i] * pace, readings.value[i] * unit + added * maker.level, false);
            const Trend before = trendOf(readings, {});
            const Trend after = trendOf(changed, {});
            QVERIFY2(bool(before.ongoingGrowth()) == bool(after.ongoingGrowth()), family.name);
            QVERIFY2(!before.ongoingGrowth() || std::abs(after.rate * pace / unit / before.rate - 1) < 0.2,
                     family.name);
        }
    }

    void aLateLeakHasItsOnset() {
        const Trend trend = trendOf(curve(1000s, [](double x) { return 1 + std::max(0.0, x - 0.7); }), {});
        VERIFY_NEAR(toSeconds(trend.stretch.from), 700, 15);
        VERIFY_NEAR(trend.rate, 0.1 * kMiB, 0.005 * kMiB);
    }

    void aLeakThatSpeedsUpHasItsRateAtTheEnd() {
        const Trend trend = trendOf(curve(1000s, [](double x) { return 1 + x * x; }), {});
        QVERIFY(trend.ongoingGrowth());
        VERIFY_NEAR(trend.ongoingGrowth()->finalRate, 0.2 * kMiB, 0.02 * kMiB);
    }

    void aSteepLeakShowsUnderAFewLongJobs() {
        const Trend trend =
            trendOf(curve(40s, [](double x) { return 1 + 1.5 * x + (std::fmod(4.6 * x, 1) < 0.5 ? 0.2 : 0); }), {});
        QCOMPARE(trend.course, Course::Growing);
        VERIFY_NEAR(trend.rate, 150.0 * kMiB / 40, 0.2 * kMiB);
    }

    void fourTroughsShowALeakUnderTallTeeth() {
        const Trend trend =
            trendOf(curve(90s, [](double x) { return 1 + 3.6 * x + 1.4 * std::fmod(3.7 * x + 0.62, 1); }), {});
        QCOMPARE(trend.course, Course::Growing);
        VERIFY_NEAR(trend.rate, 4 * kMiB, kMiB);
    }

    void aFillingCacheHasTheLevelThatItHeadsFor() {
        const Trend trend = trendOf(curve(1000s, [](double x) { return 2 - std::exp(-1.5 * x); }), {});
        QCOMPARE(trend.course, Course::Filling);
        VERIFY_NEAR(double(trend.limit.value_or(0)), 200 * kMiB, 5 * kMiB);
    }

    void aBurstOfReadingsCountsForNoMoreThanItsLength() {
        Readings readings = curve(1000s, [](double x) { return 1 + x; });
        for (int i = 1; i <= 20'000; ++i)
            readings.add(1000 + i * 1e-3, 200.0 * kMiB, false);
        VERIFY_NEAR(trendOf(readings, {}).rate, 0.1 * kMiB, 0.005 * kMiB);
    }

    void aRiseThatHasJustBegunIsUndecided() {
        const Run run = runOf(curve(1000s, [](double x) { return 1 + 5 * std::max(0.0, x - 0.95); }));
        QCOMPARE(analyse(run).verdict.state(), State::Undecided);
        VERIFY_CONTAINS(summary(run), "should tell");
    }

    void longRunsSpeakOfDaysAndDates() {
        Run run = runOf(curve(30 * 24h, [](double x) {
            return 1 + 0.2 * std::sin(2 * std::numbers::pi * 30 * x) + std::max(0.0, x - 0.51);
        }));
        VERIFY_CONTAINS(summary(run), "repeats daily");
        VERIFY_CONTAINS(summary(run), "since day 16 ");
        run.info.startedAt = 1'772'323'200s + 4h; // 1 March 2026.
        VERIFY_CONTAINS(summary(run), "since Mar 1");
    }

    void killsAtALimitAreRestartsAndCollectionsAreNot() {
        const auto age = [](double x) { return std::fmod(x * 5.5, 1); };
        const Run killed = runOf(curve(550s, [&](double x) { return 1 - 0.8 * std::exp(-age(x) * 40) + age(x); }));
        VERIFY_CONTAINS(summary(killed), "between restarts: it falls to a cold start 5 times");
        VERIFY_NEAR(analyse(killed).verdict.trend.rate, kMiB, kMiB / 20.0);
        const Verdict collected = analyse(runOf(curve(550s, [&](double x) { return 1 + age(x); }))).verdict;
        QCOMPARE(collected.restarts, 0);
        QCOMPARE(collected.growing(), false);
    }
};

TIDEMARK_SUITE(CurveTest);

} // namespace tidemark::test

#include "curve_test.moc"
