// Runs every block of the manual that is marked "sh". Those marked "shell" need a display, a server or root.
#include "tests/support/programs.h"
#include "tests/support/testing.h"

#include <QDir>

namespace tidemark::test {

class ManualTest : public QObject {
    Q_OBJECT

    static QStringList pages() {
        QStringList names{"README.md"};
        for (const QString& name : QDir(sourceFile("docs")).entryList({"*.md"}))
            names << "docs/" + name;
        return names;
    }

private Q_SLOTS:
    void itsCommandsWork_data() {
        QTest::addColumn<QString>("script");
        for (const QString& page : pages()) {
            QString script;
            for (const auto& block :
                 QRegularExpression("```sh\n(.*?)```", QRegularExpression::DotMatchesEverythingOption)
                     .globalMatch(readFile(sourceFile(page))))
                script += block.captured(1);
            if (!script.isEmpty())
                QTest::newRow(qPrintable(page)) << script;
        }
    }
    void itsCommandsWork() {
        QFETCH(QString, script);
        const QString folder = scratch("manual");
        const QString prepare =
            "mkdir $0 && cd $0 && cp -r $1/resources/examples/. $1/tests/data/imports/. $1/docs/tutorial/. . && "
            "cp scheduler.tidemark before.tidemark && cp scheduler.tidemark after.tidemark && "
            "echo 'import time; kept = [time.sleep(0.1) or [n] * 99999 for n in range(30)]' > app.py";
        QCOMPARE(runProgram({"sh", "-c", prepare, folder, sourceFile("")}).status, 0);
        const Outcome outcome =
            runProgram({"env", "-C", folder, "PATH=" + builtFile("bin") + ":/usr/bin:/bin", "sh", "-exc", script});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err.right(600)));
    }

    void itsLinksLeadSomewhere() {
        for (const QString& page : pages())
            for (const auto& link : QRegularExpression("\\]\\(([^)#:]+)[)#]").globalMatch(readFile(sourceFile(page))))
                QVERIFY2(QFileInfo(sourceFile(page)).dir().exists(link.captured(1)),
                         qPrintable(page + ": " + link.captured(1)));
    }

    void eachRuntimesExampleNamesItsCause() {
        for (const auto& [name, cause] : {std::pair("java_sessions", "Sessions.OPEN"),
                                          {"node_listeners", "listeners.js:"},
                                          {"go_replies", "replies.go:"},
                                          {"cpp_attach", "AuditEvent"}}) {
            const QString copy =
                writeFile("example", readFile(sourceFile(QString("resources/examples/%1.tidemark").arg(name))));
            VERIFY_CONTAINS(reportOf(copy).value("verdict")["summary"].toString(), cause);
        }
    }

    void aRiseByCopyOnWriteIsToBeLookedAtAndNotKept() {
        const QString copy = writeFile("example", readFile(sourceFile("resources/examples/airflow_unfrozen.tidemark")));
        VERIFY_CONTAINS(reportOf(copy).value("verdict")["next_step"].toString(), "lose what they shared");
    }

    void eachExampleShowsWhatItIsFor_data() {
        QTest::addColumn<QString>("kinds");
        QTest::newRow("cylc_fast") << "growth";
        QTest::newRow("cylc_slow") << "growth";
        QTest::newRow("airflow_unfrozen") << "copy_on_write";
        QTest::newRow("airflow_frozen") << "copy_on_write";
        QTest::newRow("forked_workers") << "copy_on_write";
        QTest::newRow("scheduler") << "growth plateau notch";
        QTest::newRow("profiler") << "growth restart";
        QTest::newRow("sparse_matrix") << "plateau";
        QTest::newRow("doubling_worker") << "doubling retained allocation_failed killed";
    }
    void eachExampleShowsWhatItIsFor() {
        QFETCH(QString, kinds);
        const QJsonObject report = reportOf(writeFile(
            "example", readFile(sourceFile(QString("resources/examples/%1.tidemark").arg(QTest::currentDataTag())))));
        for (const QString& kind : kinds.split(' '))
            QVERIFY2(!findingsOf(report, kind).isEmpty(), qPrintable(kind));
        QVERIFY(findingsOf(report, "oom_kill").isEmpty());
    }

    void aSuggestedCommandReadsATableAsTheReportDid() {
        const auto table = [](const QString& name, int gainedPerRow) {
            QString text = "time,in use,allowed\n";
            for (int row = 0; row < 600; ++row)
                text += QString("%1,%2,900\n").arg(row).arg(100 + row * gainedPerRow);
            return writeFile(name, text.toUtf8());
        };
        const auto followAdvice = [](const QStringList& files) {
            const QString report =
                runTidemark(QStringList{"report", "--column", "in use", "--unit=MiB", "--no-masking"} + files).out;
            const QString arguments = report.section("Next: ", 1).section('\n', 0, 0).section("tidemark ", 1);
            return runProgram(QStringList{"sh", "-c", "\"$@\" " + arguments, "sh"} + tidemarkCommand({}));
        };
        const QString steady = table("steady one.csv", 0);
        const Outcome gate = followAdvice({steady});
        QVERIFY2(gate.status == 0, qPrintable(gate.err));
        VERIFY_CONTAINS(gate.out.toLower(), "growth");
        const QString ofReplica = followAdvice({steady, table("leaking.csv", 1), table("other.csv", 0)}).out;
        VERIFY_CONTAINS(ofReplica, "Growing 60.0 MiB/min");
        QVERIFY(!ofReplica.contains("--no-masking"));
    }
};

TIDEMARK_SUITE(ManualTest);

} // namespace tidemark::test

#include "manual_test.moc"
