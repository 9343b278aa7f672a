// The verdict of a run that is still being recorded does not flip.
#include "model/analysis/diagnosis/live_report.h"
#include "model/analysis/wording/banner.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class LiveVerdictTest : public QObject, MadeVerdicts {
    Q_OBJECT

private Q_SLOTS:
    void aLiveVerdictIsCheckingUntilItHasHeld() {
        MadeRun made = alone([](double t) { return leak(std::max(0.0, t - 4)); });
        ReportSteadier steadier;
        Report shown;
        QStringList badges;
        for (Time now = 1s; now < 30s; now += 500ms) {
            Run run = sliceOf(made.run, {{}, now});
            run.info.live = true;
            Report report = analyse(run);
            steadier.steady(run, report, shown);
            shown = report;
            const Banner banner = bannerOf(run, shown);
            if (banner.badge == "Checking")
                VERIFY_CONTAINS(banner.sentence.c_str(), " should tell.");
            if (badges.isEmpty() || badges.last() != banner.badge.c_str())
                badges << banner.badge.c_str();
        }
        QCOMPARE(badges, QStringList({"Checking", "Growing"}));
    }

    void oneLookAtALiveRunGivesOnlyAnAnswerThatHasHeld() {
        for (const double onset : {20, 88}) {
            MadeRun made = alone([=](double t) { return leak(std::max(0.0, t - onset)); });
            made.run.info.live = true;
            Verdict verdict = verdictOn(made);
            QCOMPARE(verdict.state(), State::Growing);
            holdBackIfNew(made.run, verdict, [&](Time end) { return analyse(sliceOf(made.run, {{}, end})).verdict; });
            QCOMPARE(verdict.state(), onset == 20 ? State::Growing : State::Undecided);
        }
    }
};

TIDEMARK_SUITE(LiveVerdictTest);

} // namespace tidemark::test

#include "live_verdict_test.moc"
