// A recorder that nobody watches.
#include "tests/support/servers.h"

#include <QFileInfo>
#include <csignal>

namespace tidemark::test {

class UnattendedTest : public QObject {
    Q_OBJECT

    static QStringList service(int mebibytesASecond, int seconds) {
        return {builtFile("tests/service"), QString::number(mebibytesASecond), QString::number(seconds)};
    }
    /// The value of the first sample that begins so.
    static double metricIn(const QString& file, const QString& beginning) {
        for (const QString& line : QString(readFile(file)).split('\n'))
            if (line.startsWith("tidemark_" + beginning))
                return line.section(' ', -1).toDouble();
        return -1;
    }
    static QString fetch(const QString& url) { return runProgram({"curl", "--silent", "--noproxy", "*", url}).out; }

private Q_SLOTS:
    void aLeakRunsTheCommandOnceAndFiresTheAlert() {
        const QString file = scratch("it's a run.tidemark");
        const QString rung = scratch("rung");
        const QString folder = openFolder();
        const QString metrics = folder + "/api.prom";
        // What the command leaves running must not become part of the run.
        const QString command = "echo \"$TIDEMARK_VERDICT|$TIDEMARK_BYTES_PER_S|$TIDEMARK_RUN|$TIDEMARK_SUMMARY\" >>'" +
                                rung + "'; sleep 3 &";
        Running recorder(tidemarkCommand(
            QStringList{"run", "-o", file, "--on-growth", command, "--metrics", metrics, "--"} + service(3, 300)));

        const QString exporter = "127.0.0.1:" + freePort();
        const QString server = "127.0.0.1:" + freePort();
        const Running collector({"prometheus-node-exporter", "--collector.disable-defaults", "--collector.textfile",
                                 "--collector.textfile.directory=" + folder, "--web.listen-address=" + exporter,
                                 "--log.level=error"});
        const QString settings = QString("global: {scrape_interval: 1s, evaluation_interval: 1s}\nrule_files: ['%1']\n"
                                         "scrape_configs: [{job_name: node, static_configs: [{targets: ['%2']}]}]\n")
                                     .arg(sourceFile("installers/tidemark-alerts.yml"), exporter);
        const Running prometheus({"prometheus", "--config.file=" + writeFile("prometheus.yml", settings.toUtf8()),
                                  "--storage.tsdb.path=" + scratch("tsdb"), "--web.listen-address=" + server,
                                  "--log.level=error"});
        QTRY_VERIFY_WITH_TIMEOUT(metricIn(metrics, "growth_established") == 1 && QFile::exists(rung), 2 * kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(fetch(server + "/api/v1/alerts").contains("MemoryGrowing"), kPatienceMs);
        VERIFY_CONTAINS(fetch(exporter + "/metrics"), "node_textfile_scrape_error 0");
        const Outcome lint = runProgram({"sh", "-c", "promtool check metrics <\"$0\"", metrics});
        QVERIFY2(lint.status == 0, qPrintable(lint.err));
        QCOMPARE(metricIn(metrics, "state{target=\"api\",state=\"growing\"}"), 1);
        VERIFY_NEAR(metricIn(metrics, "growth_bytes_per_second"), 3 * kMiB, kMiB / 2.0);
        QVERIFY(metricIn(metrics, "time_to_limit_seconds") > 0 && metricIn(metrics, "holder_bytes") > 15 * kMiB);
        VERIFY_CONTAINS(readFile(metrics), "line=\"service.cpp:");

        const Outcome over = runTidemark({"check", file, "--max-growth", "1MiB/s"});
        QCOMPARE(over.status, 1);
        VERIFY_CONTAINS(over.out, "still being recorded");
        QCOMPARE(runTidemark({"check", file, "--max-peak", "4GiB"}).status, 0);
        QCOMPARE(reportOf(file)["live"], true);

        QVERIFY(waitForRecording(file, reportOf(file)["duration_s"].toDouble() + 4));
        recorder.signal(SIGTERM);
        QCOMPARE(recorder.finish().status, 128 + SIGTERM);
        const QStringList lines = QString(readFile(rung)).trimmed().split('\n');
        QCOMPARE(lines.size(), 1);
        const QStringList told = lines.front().split('|');
        QCOMPARE(told.at(0), "growing");
        VERIFY_NEAR(told.at(1).toDouble(), 3 * kMiB, kMiB / 2.0);
        QCOMPARE(told.at(2), QFileInfo(file).canonicalFilePath());
        VERIFY_CONTAINS(told.at(3), "handleRequest");
        QCOMPARE(metricIn(metrics, "recording"), 0);
        QCOMPARE(querySql(file, "SELECT name FROM processes"), "service");
    }

    void aHealthyServiceIsLeftInPeace() {
        const QString rung = scratch("rung");
        const QString metrics = scratch("calm.prom");
        recordRun(service(0, 14), {"--on-growth", "touch '" + rung + "'", "--metrics", metrics});
        QVERIFY(!QFile::exists(rung));
        QCOMPARE(metricIn(metrics, "state{target=\"calm\",state=\"steady\"}"), 1);
        QCOMPARE(metricIn(metrics, "growth_established"), 0);
    }

    void theAlertRulesFireWhenTheyShould() {
        const Outcome outcome = runProgram({"promtool", "test", "rules", sourceFile("tests/data/alerts_test.yml")});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.out + outcome.err));
    }

    void metricsReplaceOnlyMetrics() {
        const QString notes = writeFile("notes.txt", "mine");
        const QString started = scratch("started");
        for (const QString& path : {notes, scratch("missing") + "/api.prom"}) {
            const Outcome outcome =
                runTidemark({"run", "-o", scratch("run"), "--metrics", path, "--", "touch", started});
            QCOMPARE(outcome.status, 125);
            VERIFY_CONTAINS(outcome.err, path);
        }
        QVERIFY(readFile(notes) == "mine" && !QFile::exists(started));
        const QString metrics = scratch("twice.prom");
        for (int time = 0; time < 2; ++time)
            recordRun({"true"}, {"--metrics", metrics, "--max-file-size", "none"});
        QCOMPARE(metricIn(metrics, "recording"), 0);
    }
};

TIDEMARK_SUITE(UnattendedTest);

} // namespace tidemark::test

#include "unattended_test.moc"
