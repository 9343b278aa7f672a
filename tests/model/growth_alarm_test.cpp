#include "tests/support/testing.h"
#include "tests/support/weeks.h"

namespace tidemark::test {

class GrowthAlarmTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aHealthyWeekRaisesNoAlarm_data() {
        QTest::addColumn<int>("family");
        for (int family = 0; family < int(std::size(kHealthyWeeks)); ++family)
            QTest::newRow(kHealthyWeeks[family].name) << family;
    }
    void aHealthyWeekRaisesNoAlarm() {
        QFETCH(int, family);
        QCOMPARE(alarmsOver(weekOf(1 + family, kHealthyWeeks[family].make)).size(), 0);
    }

    void aLeakRingsOnce() {
        const auto alarms = alarmsOver(weekOf(1, [](CurveMaker& c) { c.leak(1); }));
        QCOMPARE(alarms.size(), 1);
        QVERIFY(alarms.front() < 48h);
    }

    void itRingsAgainWhenTheRateHasDoubled() {
        const auto alarms = alarmsOver(weekOf(1, [](CurveMaker& c) {
            c.leak(1);
            c.leak(1, 0.5);
        }));
        QCOMPARE(alarms.size(), 2);
        QVERIFY(alarms.front() < 48h && alarms.back() > 84h);
    }

    void itRingsAgainForGrowthThatEndedAndCameBack() {
        const auto alarms = alarmsOver(weekOf(1, [](CurveMaker& c) {
            curves::ramp(c, 0, 0.25, 0.5);
            curves::ramp(c, 0.6, 1, 0.8);
        }));
        QCOMPARE(alarms.size(), 2);
        QVERIFY(alarms.front() < 48h && alarms.back() > 101h);
    }
};

TIDEMARK_SUITE(GrowthAlarmTest);

} // namespace tidemark::test

#include "growth_alarm_test.moc"
