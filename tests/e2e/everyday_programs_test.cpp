// Programs and daemons from Debian do under Tidemark exactly what they do alone.
#include "tests/support/servers.h"
#include "tests/support/stacks.h"

#include <QRegularExpression>

namespace tidemark::test {

class EverydayProgramsTest : public QObject {
    Q_OBJECT

    const QString m_tidemark =
        installTo(openFolder()); // Where a daemon that changes its user can still read the agent.

    /// The agent with its ring and its tables, and what the program's own timing changes from one run to the next.
    static constexpr Bytes kRoomForUs = 24 * kMiB;
    static constexpr double kUsualVariation = 0.2;
    /// Flight Recorder, which the manual puts at 40 MiB, with what its start makes the compilers take.
    static constexpr Bytes kRoomInAJvm = 80 * kMiB;
    static constexpr int kLongestStallMs = 100;
    /// Noise passes, and harm comes every time.
    static constexpr int kTries = 3;

    struct Gauged : Outcome {
        Bytes peak = 0;
        int stallMs = 0;
        int beats = 0;
    };

    static Gauged gauged(const QStringList& recorder, const QString& script) {
        const QString await = "await() { for try in $(seq 1200); do \"$@\" 2>/dev/null && return; sleep 0.05; done; "
                              "echo gave up; }; ";
        const QString figures = scratch("figures");
        const Outcome outcome = runProgram(
            recorder + QStringList{builtFile("tests/gauge"), figures, "env", "-C", openFolder(),
                                   "PATH=" + serverPath() + ":/usr/sbin:/usr/bin", "TEXT=" + sourceFile("LICENSE"),
                                   "BUILD=" + builtFile("."), "TESTS=" + sourceFile("tests"), "PORT=" + freePort(),
                                   "UNPRIVILEGED=" + asOrdinaryUser({}).join(' '), "sh", "-c", await + script});
        const QList<QByteArray> words = readFile(figures).trimmed().split(' ');
        return {outcome, words.value(0).toLongLong() * kKiB, words.value(1).toInt(), words.value(2).toInt()};
    }

private Q_SLOTS:
    void nothingThatTheyDoChanges_data() {
        QTest::addColumn<QString>("script");
        const QList<QByteArray> lines = readFile(sourceFile("tests/data/everyday_programs.txt")).split('\n');
        int count = 0;
        for (qsizetype i = 0; i < lines.size(); ++i)
            if (!lines[i].isEmpty() && !lines[i].startsWith('#') && ++count)
                QTest::addRow("line %d", int(i + 1)) << QString(lines[i]);
        QVERIFY(count >= 40);
    }
    void nothingThatTheyDoChanges() {
        QFETCH(QString, script);
        static const QRegularExpression fetched("BUILD/((jdks|julia)/[a-z0-9/]*)");
        if (const auto program = fetched.match(script);
            program.hasMatch() && !QFile::exists(builtFile(program.captured(1))))
            QSKIP("It comes from conda-forge, which needs micromamba");
        const Gauged alone = gauged({}, script);
        QVERIFY2(!alone.out.isEmpty() && !alone.err.contains("not found") && !alone.out.contains("gave up") &&
                     alone.peak > 0,
                 qPrintable(alone.out + alone.err));
        const Bytes mostMemory =
            Bytes(double(alone.peak) * (1 + kUsualVariation)) + (script.contains("java") ? kRoomInAJvm : kRoomForUs);
        static const QRegularExpression forecast("tidemark: warning at .*\n"); // Of a heap that fills quickly.
        Bytes peak = INT64_MAX;
        int stallMs = INT_MAX;
        for (int tries = 0; tries < kTries && (peak > mostMemory || stallMs >= alone.stallMs + kLongestStallMs);
             ++tries) {
            const QString file = scratch("run.tidemark");
            const Gauged watched = gauged(
                {m_tidemark, "run", "-q", "--until-exit", "--stack-interval=8KiB", "--objects=0.2", "-o", file, "--"},
                script);
            QCOMPARE(watched.out, alone.out);
            QCOMPARE(QString(watched.err).remove(forecast), alone.err);
            QCOMPARE(watched.status, alone.status);
            QCOMPARE(watched.beats > 0, alone.beats > 0);
            QVERIFY(querySql(file, "SELECT count(*) FROM samples WHERE name = 'heap'").toInt() > 0);
            peak = std::min(peak, watched.peak);
            stallMs = std::min(stallMs, watched.stallMs);
        }
        const QString figures = QString("alone %1 MiB and %2 ms; watched %3 MiB and %4 ms")
                                    .arg(alone.peak / kMiB)
                                    .arg(alone.stallMs)
                                    .arg(peak / kMiB)
                                    .arg(stallMs);
        QVERIFY2(peak <= mostMemory && stallMs < alone.stallMs + kLongestStallMs, qPrintable(figures));
        if (alone.beats > 0)
            qInfo("%s", qPrintable(figures));
    }

    void theGaugeSeesAStall() {
        const Gauged stalled =
            gauged({}, "echo $$ >$BEATS; sleep 0.3; echo $$ >$BEATS; sleep 1; echo $$ >$BEATS; sleep 0.3");
        QVERIFY2(stalled.stallMs > 5 * kLongestStallMs, qPrintable(QString::number(stalled.stallMs)));
    }
};

TIDEMARK_SUITE(EverydayProgramsTest);

} // namespace tidemark::test

#include "everyday_programs_test.moc"
