#include "tests/support/stacks.h"

namespace tidemark::test {

class SecretsTest : public QObject {
    Q_OBJECT

    const QStringList m_command{"sh",
                                "-c",
                                R"(exec "$@")",
                                "sh",
                                "/usr/bin/python3",
                                sourceFile("tests/targets/harm/sessions.py"),
                                "--db",
                                "postgres://app:in-the-url@db/shop",
                                "--password=in an option"};
    const QStringList m_secrets{"in-the-url", "in an option", "opensesame", "9fQ2xL7mZp4Rk8vB1nT6", "ann.lee"};

    static QString allThatIsPrinted(const QString& file, const QStringList& options = {}) {
        QString printed;
        for (const QStringList& command : QList<QStringList>{{"report"},
                                                             {"report", "--markdown"},
                                                             {"report", "--json"},
                                                             {"explain"},
                                                             {"groups", "--by", "owner"},
                                                             {"export", "--format", "csv", "-o", "-"},
                                                             {"export", "--format", "mprof", "-o", "-"},
                                                             {"compare", file}})
            printed += runTidemark(command + QStringList{file} + options).out;
        return printed;
    }
    QStringList secretsIn(const QString& text) const {
        QStringList found = m_secrets;
        found.removeIf([&](const QString& secret) { return !text.contains(secret); });
        return found;
    }

private Q_SLOTS:
    void byDefaultNoneIsStoredOrPrinted() {
        const QString file = scratch("run.tidemark");
        const Outcome recorded = runTidemark(QStringList{"run", "--objects=0.2", "-o", file, "--"} + m_command);
        QCOMPARE(recorded.status, 0);
        QCOMPARE(secretsIn(QString::fromLatin1(readFile(file)) + recorded.err), QStringList());
        const QString printed = allThatIsPrinted(file);
        for (const char* kept : {"postgres://app:MASKED-1@db/shop --password=MASKED-2",
                                 "sessions.SESSIONS[\"tenants\"]", "bytearray(7000))  # KEPT"})
            VERIFY_CONTAINS(printed, kept);
        QCOMPARE(querySql(file, "SELECT count(DISTINCT owner) FROM containers WHERE owner LIKE 'sessions.SESSIONS[%'"),
                 "3");
    }

    void aRunThatHoldsThemIsMaskedOnTheWayOut() {
        const QString file = recordRun(m_command, {"--objects=0.2", "--no-masking"});
        QCOMPARE(secretsIn(QString::fromLatin1(readFile(file))), m_secrets);
        QCOMPARE(secretsIn(allThatIsPrinted(file, {"--no-masking"})), m_secrets);
        const QString printed = allThatIsPrinted(file);
        QCOMPARE(secretsIn(printed), QStringList());
        VERIFY_CONTAINS(printed, "sessions.SESSIONS[\"MASKED-");
    }

    void anotherToolsFileIsMaskedToo() {
        const QString log =
            writeFile("old.dat", "CMDLINE python app.py --token in-the-url\nMEM 10.0 100.0\nMEM 11.0 101.0\n");
        VERIFY_CONTAINS(runTidemark({"report", log}).out, "python app.py --token MASKED-1\n");
        const QString file = scratch("run.tidemark");
        QCOMPARE(runTidemark({"import", log, "-o", file}).status, 0);
        QCOMPARE(secretsIn(QString::fromLatin1(readFile(file))), QStringList());
    }

    void aRestartIsToldFromAnotherProgramThatDiffersOnlyInItsSecret() {
        const QString script =
            R"(work() { /usr/bin/python3 -c 'import sys, time; time.sleep(1); sys.exit(1)' --token "$1"; }; )"
            R"(work "$1"; work "$2"; true)";
        const auto restarts = [&](const QString& first, const QString& second) {
            return findingsOf(reportOf(recordRun({"bash", "-c", script, "bash", first, second})), "restart").size();
        };
        QCOMPARE(restarts("one", "one"), 1);
        QCOMPARE(restarts("one", "two"), 0);
    }

    void textCannotTurnTheDirectionOfAReport() {
        const QChar rightToLeft(0x202E);
        const QString file = recordRun({"true", QString("a") + rightToLeft + "b"});
        const QString printed = allThatIsPrinted(file);
        QVERIFY(!printed.contains(rightToLeft));
        VERIFY_CONTAINS(printed, "true a\\u202eb");
        QCOMPARE(reportOf(file)["command"], QString("true a") + rightToLeft + "b");
    }
};

TIDEMARK_SUITE(SecretsTest);

} // namespace tidemark::test

#include "secrets_test.moc"
