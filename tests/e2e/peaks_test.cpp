// Why it is so big: what makes the peak of a job, and what holds the memory of a program that does not grow.
#include "tests/support/marked_lines.h"
#include "tests/support/stacks.h"

#include <csignal>

namespace tidemark::test {

class PeaksTest : public QObject {
    Q_OBJECT

    static QStringList job(const QString& how) { return {"/usr/bin/python3", sourceFile("tests/targets/job.py"), how}; }

    static void compareWithTheStages(const QJsonObject& verdict) {
        const std::array<std::tuple<const char*, const char*, Bytes>, 3> stages{
            {{"# RAW", "raw in arrays()", 120},
             {"# SCALED", "scaled in arrays()", 80},
             {"# LABELS", "labels in arrays()", 50}}};
        const QList<QJsonObject> holders = objectsOf(verdict["holders"]);
        for (qsizetype i = 0; const auto& [mark, variable, mebibytes] : stages) {
            const QJsonObject holder = holders.value(i++);
            QCOMPARE(holder["line"], markedLine("job.py", mark));
            VERIFY_NEAR(holder["bytes"].toDouble(), mebibytes * kMiB, kMiB);
            QCOMPARE(holder["held_by"][0]["name"], variable);
            VERIFY_CONTAINS(verdict["summary"].toString(), variable);
        }
    }

    QString m_keeping;

private Q_SLOTS:
    void initTestCase() { m_keeping = recordRun(job("keeping"), {}); }

    void aJobInStagesHasPeakedAndItsLinesAndVariablesAreNamed() {
        const QJsonObject verdict = reportOf(m_keeping).value("verdict").toObject();
        QCOMPARE(verdict["state"], "peaked");
        QVERIFY(verdict["causes"].toArray().isEmpty());
        compareWithTheStages(verdict);
        VERIFY_CONTAINS(runTidemark({"explain", m_keeping}).out, "raw = np.ones(");
    }

    void theRoomIsWhatTheLimitLeaves() {
        const QString file =
            recordRun(QStringList{"env", "OPENBLAS_NUM_THREADS=1", "prlimit", "--as=1073741824"} + job("keeping"), {});
        const QJsonObject verdict = reportOf(file).value("verdict").toObject();
        QCOMPARE(verdict["limit_bytes"].toInteger(), kGiB);
        VERIFY_NEAR(verdict["room_bytes"].toDouble(),
                    kGiB -
                        querySql(file, "SELECT max(bytes) FROM samples WHERE name = 'address_space_used'").toLongLong(),
                    55 * kMiB);
        QVERIFY(verdict["room_bytes"].toInteger() < kGiB - 250 * kMiB);
    }

    void aKilledJobGetsTheSameForItsLastMoment() {
        const QString file = scratch("killed.tidemark");
        QCOMPARE(runTidemark(QStringList{"run", "-q", "-o", file, "--"} + job("killed")).status, 128 + SIGKILL);
        const QJsonObject verdict = reportOf(file).value("verdict").toObject();
        compareWithTheStages(verdict);
        QVERIFY2(!verdict["summary"].toString().contains("Growing"), qPrintable(verdict["summary"].toString()));
    }

    void theComparisonAndTheGateAreAboutThePeak() {
        const QString freeing = recordRun(job("freeing"), {});
        const Outcome compared = runTidemark({"compare", m_keeping, freeing, "--json"});
        QCOMPARE(compared.json()["outcome"], "better");
        QCOMPARE(runTidemark({"compare", freeing, m_keeping, "--json"}).json()["outcome"], "worse");
        VERIFY_CONTAINS(runTidemark({"compare", m_keeping, freeing}).out, markedLine("job.py", "# LABELS"));

        QCOMPARE(runTidemark({"check", freeing, "--baseline", m_keeping}).status, 0);
        QCOMPARE(runTidemark({"check", m_keeping, "--baseline", freeing}).status, 1);
        const Outcome over = runTidemark({"check", m_keeping, "--max-peak", "200MiB"});
        QCOMPARE(over.status, 1);
        VERIFY_CONTAINS(over.out, markedLine("job.py", "# RAW"));
        const Outcome growth = runTidemark({"check", m_keeping, "--max-growth", "1MiB/h"});
        QCOMPARE(growth.status, 2);
        VERIFY_CONTAINS(growth.out + growth.err, "--max-peak");
    }

    void anIdleProgramIsToldWhatHoldsItsMemory() {
        Running target({"/usr/bin/python3", "-u",
                        writeFile("idle.py", "JOBS = {n: bytes(8000) + b'%d' % n for n in range(12000)}\n"
                                             "print()\ninput()\n")});
        target.readLine();
        const QString file = scratch("idle.tidemark");
        QCOMPARE(runProgram(attachTo(target, file, {"--duration", "4s"})).status, 0);
        const QJsonObject verdict = reportOf(file).value("verdict").toObject();
        QCOMPARE(verdict["holders"][0]["name"], "idle.JOBS");
        VERIFY_NEAR(verdict["holders"][0]["bytes"].toDouble(), 12000 * 8050, 3 * kMiB);
        VERIFY_CONTAINS(verdict["summary"].toString(), "idle.JOBS: 12,000 entries");
    }
};

TIDEMARK_SUITE(PeaksTest);

} // namespace tidemark::test

#include "peaks_test.moc"
