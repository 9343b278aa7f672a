// Programs and daemons from Debian do under Tidemark exactly what they do alone.
#include "tests/support/servers.h"
#include "tests/support/stacks.h"

namespace tidemark::test {

class EverydayProgramsTest : public QObject {
    Q_OBJECT

    const QString m_tidemark =
        installTo(openFolder()); // Where a daemon that changes its user can still read the agent.

    static QStringList commandFor(const QString& script) {
        const QString await = "await() { for try in $(seq 1200); do \"$@\" 2>/dev/null && return; sleep 0.05; done; "
                              "echo gave up; }; ";
        return {"env",
                "-C",
                openFolder(),
                "PATH=/usr/sbin:/usr/bin",
                "TEXT=" + sourceFile("LICENSE"),
                "PORT=" + freePort(),
                "UNPRIVILEGED=" + asOrdinaryUser({}).join(' '),
                "sh",
                "-c",
                await + script};
    }

private Q_SLOTS:
    void outputAndStatusAreTheSame_data() {
        QTest::addColumn<QString>("script");
        const QList<QByteArray> lines = readFile(sourceFile("tests/data/everyday_programs.txt")).split('\n');
        int count = 0;
        for (qsizetype i = 0; i < lines.size(); ++i)
            if (!lines[i].isEmpty() && !lines[i].startsWith('#') && ++count)
                QTest::addRow("line %d", int(i + 1)) << QString(lines[i]);
        QVERIFY(count >= 40);
    }
    void outputAndStatusAreTheSame() {
        QFETCH(QString, script);
        const Outcome alone = runProgram(commandFor(script));
        QVERIFY2(!alone.out.isEmpty() && !alone.err.contains("not found") && !alone.out.contains("gave up"),
                 qPrintable(alone.out + alone.err));
        const QString file = scratch("run.tidemark");
        const Outcome watched =
            runProgram(QStringList{m_tidemark, "run", "-q", "--until-exit", "--stack-interval=8KiB", "-o", file, "--"} +
                       commandFor(script));
        QCOMPARE(watched.out, alone.out);
        QCOMPARE(watched.err, alone.err);
        QCOMPARE(watched.status, alone.status);
        QVERIFY(querySql(file, "SELECT count(*) FROM samples WHERE name = 'heap'").toInt() > 0);
    }
};

TIDEMARK_SUITE(EverydayProgramsTest);

} // namespace tidemark::test

#include "everyday_programs_test.moc"
