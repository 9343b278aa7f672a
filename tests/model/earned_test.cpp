// Properties that every verdict must have, over generated curves and every recording in the project.
#include "model/analysis/compare/comparison.h"
#include "model/analysis/wording/report_words.h"
#include "model/formats/open_run.h"
#include "tests/support/curve_families.h"
#include "tests/support/testing.h"

#include <QDirIterator>

namespace tidemark::test {

class EarnedTest : public QObject {
    Q_OBJECT

    struct Case {
        QString name;
        Side side;
        std::optional<double> trueRate; ///< Known only for a generated curve.
        bool isSteadyLeak = false;

        const Run& run() const { return *side.run; }
        const Verdict& verdict() const { return side.report->verdict; }
    };

    static Side sideOf(Run run) {
        const auto kept = std::make_shared<Run>(std::move(run));
        const StackSource stacks = stacksOf(*kept);
        return {"run", kept, std::make_shared<Report>(analyse(*kept, Sensitivity::Normal, stacks)), stacks};
    }

    /// Of a run of one process at a time, read at its own interval.
    static Run withSlope(Run run, double rate) {
        for (auto& [key, series] : run.series) {
            if (key != SeriesKey::of(Metric::Rss, key.process) && key != SeriesKey::of(Metric::Anonymous, key.process))
                continue;
            const Readings readings = readingsOf(series, {{}, run.info.duration}, run.info.spacing());
            series = {};
            for (std::size_t i = 0; i < readings.size(); ++i) {
                if (readings.afterGap[i] && i > 0)
                    series.append({readings.timeAt(i - 1) + 1us, kUnknown});
                series.append({readings.timeAt(i), Bytes(readings.value[i] + rate * readings.time[i])});
            }
        }
        return run;
    }

    static QString impossibleIn(const Case& each) {
        const Report& report = *each.side.report;
        const Verdict& verdict = report.verdict;
        const Bytes peak = report.peak->at.value;
        double shares = 0;
        for (const Cause& cause : verdict.causes)
            shares += exceedsChange(cause.share) ? 0 : cause.share;
        if (shares > 1.001)
            return "causes of over 100%";
        if (verdict.trend.level < 0 || verdict.trend.level > peak)
            return "a level outside the readings";
        if (verdict.as<state::Grew>() && verdict.rise() > verdict.trend.level)
            return "a rise above the level";
        if (verdict.copied > (verdict.rise() > 0 ? verdict.rise() : peak) || verdict.slack > peak)
            return "a part above its whole";
        if (const auto bound = verdict.bound();
            bound && (*bound < verdict.trend.level ||
                      double(*bound - verdict.trend.level) >
                          2 * kRunsInReach * verdict.trend.rate * toSeconds(each.run().info.duration)))
            return "a bound below the level, or out of reach";
        for (const Finding& finding : report.findings)
            if (isShape(finding.kind()) && (finding.bytes < 0 || finding.bytes > peak))
                return QString("a %1 outside the readings").arg(keyOf(finding.kind()));
        return {};
    }

    void addCurves(std::span<const CurveFamily> families) {
        for (const CurveFamily& family : families) {
            for (int seed = 0; seed < 5; ++seed) {
                CurveMaker maker(7000 + m_cases.size());
                family.make(maker);
                const QString name = family.name;
                const bool steady = maker.slope > 0 && !name.contains("late") && !name.contains("speeds");
                m_cases.push_back(
                    {QString("%1 #%2").arg(name).arg(seed), sideOf(runOf(maker.readings())), maker.rate(), steady});
            }
        }
    }

    std::vector<Case> m_cases;

private Q_SLOTS:
    void initTestCase() {
        addCurves(kFamilies);
        addCurves(kHeldOutFamilies);
        const std::size_t generated = m_cases.size();
        for (const char* folder : {"tests/data", "resources/examples"}) {
            for (QDirIterator files(sourceFile(folder), {"*.tidemark", "*.dat"}, QDir::Files,
                                    QDirIterator::Subdirectories);
                 files.hasNext();) {
                const QString copy = writeFile("recording", readFile(files.next()));
                Case& each = m_cases.emplace_back(Case{files.fileName(), sideOf(openRun(copy.toStdString()))});
                each.isSteadyLeak = each.verdict().as<state::Growing>();
            }
        }
        QVERIFY(m_cases.size() > generated + 25);
    }

    void aStretchOfASteadyLeakIsNeverItsFix() {
        int tried = 0;
        for (const Case& each : m_cases) {
            if (!each.isSteadyLeak || !each.verdict().growth())
                continue;
            const TimeRange leak = each.verdict().trend.stretch;
            for (const int parts : {3, 12, 40}) {
                const Time from = leak.from + leak.length() * (tried++ * 7 % parts) / parts;
                const std::array sides{each.side, sideOf(sliceOf(each.run(), {from, from + leak.length() / parts}))};
                const auto heap = [&](std::size_t side, const HeapQuestion& question) {
                    return sides.at(side).stacks.answer(question);
                };
                QVERIFY2(compare(sides[0], sides[1], Dimension::Process, {}, heap).outcome != tidemark::Outcome::Fixed,
                         qPrintable(QString("%1, one of %2 parts").arg(each.name).arg(parts)));
            }
        }
        QVERIFY(tried > 200);
    }

    void theLeastDetectableSlopeIsDetected() {
        int tried = 0;
        QStringList missed;
        for (const Case& each : m_cases) {
            const Verdict& verdict = each.verdict();
            if (verdict.growing() != false || isTree(each.run()) || verdict.collected || verdict.as<state::Peaked>())
                continue;
            QVERIFY2(verdict.leastDetectable, qPrintable(each.name));
            ++tried;
            if (analyse(withSlope(each.run(), *verdict.leastDetectable)).verdict.growing() != true)
                missed << each.name;
        }
        QVERIFY(tried > 100);
        QVERIFY2(missed.size() <= tried / 20, qPrintable(missed.join(", ")));
    }

    void theIntervalHoldsTheTrueRate() {
        int tried = 0;
        QStringList missed;
        for (const Case& each : m_cases) {
            if (each.trueRate <= 0.0 || !each.verdict().growth())
                continue;
            ++tried;
            if (std::abs(each.verdict().trend.rate - *each.trueRate) > each.verdict().trend.rateError)
                missed << each.name;
        }
        QVERIFY(tried > 85);
        QVERIFY2(missed.size() <= tried / 10, qPrintable(missed.join(", ")));
    }

    void nearlyEveryWholeCurveGetsItsAnswer() {
        QStringList wrong;
        for (const Case& each : m_cases)
            if (each.trueRate && each.verdict().growing() != (*each.trueRate > 0))
                wrong << each.name;
        QVERIFY2(wrong.size() <= 4, qPrintable(wrong.join(", ")));
    }

    void noFigureIsImpossible() {
        for (const Case& each : m_cases)
            QVERIFY2(impossibleIn(each).isEmpty(), qPrintable(each.name + ": " + impossibleIn(each)));
    }

    void theAnswerHasAtMost45Words() {
        for (const Case& each : m_cases) {
            const QString summary = QString::fromStdString(summaryOf(each.run(), *each.side.report));
            QVERIFY2(summary.section(". ", 0, 1).split(' ').size() <= 45, qPrintable(summary));
        }
    }

    void adviceToRecordLongerComesTrue() {
        int tried = 0;
        QStringList stillOpen;
        for (const Case& each : m_cases) {
            for (const int parts : {3, 5, 8, 12}) {
                const Time length = each.run().info.duration / parts;
                const Verdict early = each.trueRate ? analyse(sliceOf(each.run(), {{}, length})).verdict : Verdict();
                const auto* undecided = early.as<state::Undecided>();
                if (!each.trueRate || !undecided || length + undecided->recordFor > each.run().info.duration)
                    continue;
                ++tried;
                if (!analyse(sliceOf(each.run(), {{}, length + undecided->recordFor})).verdict.growing())
                    stillOpen << each.name;
            }
        }
        QVERIFY(tried > 15);
        QVERIFY2(stillOpen.size() <= tried / 8, qPrintable(stillOpen.join(", ")));
    }
};

TIDEMARK_SUITE(EarnedTest);

} // namespace tidemark::test

#include "earned_test.moc"
