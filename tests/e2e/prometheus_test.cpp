#include "model/core/units.h"
#include "tests/support/servers.h"
#include "tests/support/stacks.h"

#include <QJsonArray>

namespace tidemark::test {

class PrometheusTest : public QObject {
    Q_OBJECT

    std::optional<PrometheusServer> m_server;
    QString m_file;

    Outcome import(const QString& query, const QStringList& options = {}, const QString& url = {}) {
        m_file = scratch("imported.tidemark");
        return runTidemark(QStringList{"import", "--prometheus", url.isEmpty() ? m_server->url : url, "--query", query,
                                       "--from", QString::number(PrometheusServer::kStart), "--to",
                                       QString::number(PrometheusServer::kStart + 21600), "-o", m_file} +
                           options);
    }

private Q_SLOTS:
    void initTestCase() { m_server.emplace(); }
    void cleanupTestCase() { m_server.reset(); }

    void aLeakItsRestartsAndAGapAreFound() {
        // 21,600 steps are more than the server gives at once.
        const Outcome outcome = import("process_resident_memory_bytes", {"--step", "1"});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.err));
        const QJsonObject report = reportOf(m_file);
        VERIFY_NEAR(report["verdict"]["bytes_per_s"].toDouble() * 60, kMiB, kMiB / 50.0);
        const auto restarts = findingsOf(report, "restart");
        QCOMPARE(restarts.size(), 2);
        VERIFY_NEAR(restarts[1]["start_s"].toDouble(), 14400, 15);
        QCOMPARE(querySql(m_file, "SELECT time_s, end_s FROM events WHERE kind = 'gap'"), "6000.0|6180.0");
        QCOMPARE(querySql(m_file, "SELECT sum(readings) FROM processes WHERE name = 'api'"), "1440");
    }

    void seriesCanBeGroups() {
        QCOMPARE(import("sum by (job) (process_resident_memory_bytes)", {"--as-groups"}).status, 0);
        QCOMPARE(totalIn(groupsIn(m_file, {"--at", "600"}, "reported"), "api"), 110 * kMiB);
    }

    void failuresNameTheirCause() {
        VERIFY_CONTAINS(import("nothing_at_all").err, "no data");
        VERIFY_CONTAINS(import("sum(").err, "parse error");
        VERIFY_CONTAINS(import("up", {}, "http://me:pw@127.0.0.1:" + freePort()).err, "cannot fetch http://127.0.0.1");
        VERIFY_CONTAINS(import("up", {}, m_server->url + "/elsewhere").err, "HTTP 404");
        QVERIFY(!QFile::exists(m_file));
        QCOMPARE(runTidemark({"import", "--query", "up", "--from", "now-1h"}).status, 2);
    }

    void aTokenIsSentAndNeverStored() {
        Running gateway({"/usr/bin/python3", sourceFile("tests/targets/fake_prometheus.py")});
        const QString url = "http://127.0.0.1:" + gateway.readLine();
        VERIFY_CONTAINS(import("x", {}, url).err, "HTTP 401");
        VERIFY_CONTAINS(import("slow", {"--timeout", "0.3"}, url).err, "timed out");
        VERIFY_CONTAINS(import("x", {"--token-file", writeFile("token", "s3cret\n")}, url).err, "warns: partial data");
        QCOMPARE(reportOf(m_file)["peak_bytes"], 3000);
        QVERIFY(!readFile(m_file).contains("s3cret"));
    }
};

TIDEMARK_SUITE(PrometheusTest);

} // namespace tidemark::test

#include "prometheus_test.moc"
