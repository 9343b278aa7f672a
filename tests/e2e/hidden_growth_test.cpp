// Growth that RSS does not show is recorded and named, with no flags.
#include "tests/support/programs.h"

namespace tidemark::test {

class HiddenGrowthTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void isNamed_data() {
        QTest::addColumn<QString>("words");
        QTest::addColumn<double>("bytesForEachDescriptor");
        QTest::newRow("tmpfs") << "is in open files in the tmpfs /dev/shm" << 128.0 * kKiB;
        QTest::newRow("memfd") << "is in open memfd files" << 128.0 * kKiB;
        QTest::newRow("mapped-memfd") << "is in shared memory" << 128.0 * kKiB;
        QTest::newRow("sockets") << "is in socket queues" << 64.0 * kKiB;
        QTest::newRow("page-tables") << "is in page tables" << 0.0;
        QTest::newRow("descriptors") << "Growing: its descriptors pile up" << 0.0;
    }
    void isNamed() {
        QFETCH(QString, words);
        QFETCH(double, bytesForEachDescriptor);
        const QString file = scratch("run.tidemark");
        Running recorder(
            tidemarkCommand({"run", "-o", file, "--", builtFile("tests/hidden"), QTest::currentDataTag()}));
        QVERIFY(waitForRecording(file, 7));
        QCOMPARE(recorder.finish().status, 0);
        const QJsonObject report = reportOf(file);
        const QJsonObject verdict = report["verdict"].toObject();
        VERIFY_CONTAINS(verdict["summary"].toString(), words);
        QVERIFY(verdict["growing"].toBool());
        if (bytesForEachDescriptor > 0) {
            const double descriptorsASecond =
                findingsOf(report, "pile_up").value(0)["evidence"].toObject()["per_s"].toDouble();
            VERIFY_NEAR(verdict["bytes_per_s"].toDouble() / descriptorsASecond, bytesForEachDescriptor,
                        bytesForEachDescriptor / 4);
        }
    }

    void theDoctorNamesTheToolForAnInterpreter() {
        Running perl({"perl", "-e", "$| = 1; print qq(ready\\n); <STDIN>"});
        QCOMPARE(perl.readLine(), "ready");
        VERIFY_CONTAINS(runTidemark({"doctor", perl.pidText()}).out, "its live heap are not read. Use Devel::MAT");
    }
};

TIDEMARK_SUITE(HiddenGrowthTest);

} // namespace tidemark::test

#include "hidden_growth_test.moc"
