#include "model/core/units.h"
#include "tests/support/servers.h"
#include "tests/support/stacks.h"

#include <QJsonArray>

namespace tidemark::test {

class PrometheusTest : public QObject {
    Q_OBJECT

    std::optional<PrometheusServer> m_server;
    std::optional<Running> m_gateway;
    QString m_gatewayUrl;
    QString m_file;

    Outcome import(const QString& query, const QStringList& options = {}, const QString& url = {}) {
        m_file = scratch("imported.tidemark");
        return runTidemark(QStringList{"import", "--prometheus", url.isEmpty() ? m_server->url : url, "--query", query,
                                       "--from", QString::number(PrometheusServer::kStart), "--to",
                                       QString::number(PrometheusServer::kStart + 21600), "-o", m_file} +
                           options);
    }

private Q_SLOTS:
    void initTestCase() {
        m_server.emplace();
        m_gateway.emplace(QStringList{"/usr/bin/python3", sourceFile("tests/targets/fake_prometheus.py")});
        m_gatewayUrl = "http://127.0.0.1:" + m_gateway->readLine();
    }
    void cleanupTestCase() {
        m_server.reset();
        m_gateway.reset();
    }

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

    void aRestartNeverDoublesThePeak_data() {
        QTest::addColumn<QString>("query");
        QTest::addColumn<int>("processes");
        QTest::addColumn<int>("peakMiB");
        QTest::newRow("in the last steps") << "process_resident_memory_bytes" << 2 << 457;
        QTest::newRow("hidden by the look-back") << "sum by (pod) (bytes)" << 2 << 280;
        QTest::newRow("only the exporter's") << "redis_memory_used_bytes" << 1 << 460;
    }
    void aRestartNeverDoublesThePeak() {
        QFETCH(QString, query);
        QFETCH(int, processes);
        QFETCH(int, peakMiB);
        QCOMPARE(import(query, {"--step", "60"}, m_gatewayUrl + "/open").status, 0);
        QCOMPARE(querySql(m_file, "SELECT count(*) FROM processes").toInt(), processes);
        QCOMPARE(reportOf(m_file)["peak_bytes"].toInteger(), peakMiB * kMiB);
    }

    void aTenantIsSentAndNeverStored() {
        VERIFY_CONTAINS(import("x", {}, m_gatewayUrl + "/mimir").err, "X-Scope-OrgID");
        const Outcome outcome = import("x", {"--header", "X-Scope-OrgID: t3nant"}, m_gatewayUrl + "/mimir");
        VERIFY_CONTAINS(outcome.err, "slow tenant ***");
        QVERIFY(QFile::exists(m_file) && !readFile(m_file).contains("t3nant"));
    }

    void aPastedAddressAndABusyServerDoButARedirectDoesNot() {
        QCOMPARE(import("process_resident_memory_bytes", {}, m_server->url + "/graph?g0.expr=up&g0.tab=0").status, 0);
        QCOMPARE(import("x", {}, m_gatewayUrl + "/busy").status, 0);
        VERIFY_CONTAINS(import("x", {}, m_gatewayUrl + "/moved").err, "no redirect is followed");
    }

    void aTokenIsSentAndNeverStored() {
        const QString& url = m_gatewayUrl;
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
