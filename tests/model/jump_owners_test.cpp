// Whose memory a step or a spike was, on plain values.
#include "tests/model/made_stacks.h"
#include "tests/model/made_verdicts.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class JumpOwnersTest : public QObject, MadeVerdicts {
    Q_OBJECT

    using Values = MadeRun::Values;

    /// 40 MiB more for each of these ranges of seconds that the time is in.
    static Values heldDuring(const std::vector<std::pair<double, double>>& ranges) {
        return [=](double t) {
            return 40.0 *
                   double(std::ranges::count_if(ranges, [=](auto each) { return each.first < t && t <= each.second; }));
        };
    }

    static QString ownerOfLast(FindingKind kind, const MadeRun& made, const StackSource& stacks = {}) {
        const Trends trends = trendsOf(made.run, Sensitivity::Normal);
        std::string owner = "no such jump";
        for (const Finding& finding : detectJumps({.run = made.run, .trends = trends, .stacks = stacks}))
            if (finding.kind() == kind)
                owner = finding.owner.value_or(JumpOwner{"none"}).name;
        return QString::fromStdString(owner);
    }

    /// The censuses are 10 s apart.
    static QString ownerByCensuses(FindingKind kind, const Values& pages, const Values& counted) {
        MadeRun made = alone(pages);
        made.held(kFirst, made.owned({"tenants"}), counted);
        return ownerOfLast(kind, made);
    }

    /// One line made all of the pages, and each look finds `table` with this many MiB of them.
    static QString ownerByLooks(FindingKind kind, const Values& pages, const std::map<Time, Bytes>& looks) {
        MadeStacks stacks;
        const StackId line = stacks.line("load", 7);
        MadeRun made = alone(pages);
        made.group(kFirst, Dimension::Site, "load app.py:7", pages);
        made.held(kFirst, made.owned({"settings"}), [](double) { return 1; });
        for (const auto& [time, mebibytes] : looks)
            made.run.events.push_back({event::kVariable, {time, time}, kFirst, "table", mebibytes * kMiB, line});
        return ownerOfLast(kind, made, stacks.gaining({}));
    }

private Q_SLOTS:
    void aCensusThatRanIntoAJumpDoesNotHideItsOwner() {
        QCOMPARE(ownerByCensuses(FindingKind::Step, heldDuring({{50, 100}}), heldDuring({{49, 100}})), "tenants");
        QCOMPARE(ownerByCensuses(FindingKind::Spike, heldDuring({{50, 51}}), heldDuring({{49, 51}})), "tenants");
    }

    void norDoesOneThatCameBeforeTheAssignment() {
        QCOMPARE(ownerByCensuses(FindingKind::Step, heldDuring({{49.9, 100}}), heldDuring({{51, 100}})), "tenants");
    }

    void aStepIsNotGivenTheOwnerOfItsNeighbour() {
        QCOMPARE(ownerByCensuses(FindingKind::Step, heldDuring({{45, 100}, {55, 100}}), heldDuring({{45, 100}})),
                 "none");
    }

    void whatAVariableHeldBeforeASpikeIsNoPartOfIt() {
        QCOMPARE(ownerByLooks(FindingKind::Spike, heldDuring({{20, 100}, {50, 51}}), {{21s, 40}, {50500ms, 40}}),
                 "none");
    }

    void aVariableOwnsEachStepThatItGained() {
        QCOMPARE(ownerByLooks(FindingKind::Step, heldDuring({{20, 100}, {50, 100}}), {{21s, 40}, {50200ms, 80}}),
                 "table");
    }

    void aVariableThatIsFilledAnewOwnsEachSpike() {
        QCOMPARE(ownerByLooks(FindingKind::Spike, heldDuring({{20, 21}, {50, 51}}), {{20500ms, 40}, {50500ms, 40}}),
                 "table");
    }
};

TIDEMARK_SUITE(JumpOwnersTest);

} // namespace tidemark::test

#include "jump_owners_test.moc"
