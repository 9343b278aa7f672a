// Files that the real tools write now.
#include "model/core/units.h"
#include "tests/support/stacks.h"

#include <QDir>
#include <QJsonArray>

namespace tidemark::test {

class PeersTest : public QObject {
    Q_OBJECT

    static QStringList service(const QString& seconds) { return {builtFile("tests/service"), "10", seconds}; }
    static QString onlyFileIn(const QString& folder) {
        return folder + "/" + QDir(folder).entryList(QDir::Files).value(0);
    }

private Q_SLOTS:
    void heaptracksTotalsAreThoseOfHeaptrackPrint() {
        const QString folder = scratch("heaptrack");
        QDir().mkpath(folder);
        runProgram(QStringList{"heaptrack", "-o", folder + "/out"} + allocator({"story"}));
        const QString file = onlyFileIn(folder);
        const QString printed = runProgram({"heaptrack_print", "--disable-builtin-suppressions", file}).out;
        const auto figure = [&](const QString& label) {
            return QRegularExpression("\n" + label + ": ([0-9.]+)").match(printed).captured(1).toDouble();
        };
        const auto sum = [&](const QString& run, const QStringList& options, const char* key) {
            double total = 0;
            for (const QJsonObject& group : groupsIn(run, options))
                total += group[key].toDouble();
            return total;
        };
        const QString converted = scratch("converted.tidemark");
        QCOMPARE(runTidemark({"import", file, "-o", converted}).status, 0);
        for (const QString& run : {file, converted}) {
            VERIFY_NEAR(sum(run, QStringList{"--at", "peak"}, "bytes") / 1e6, figure("peak heap memory consumption"),
                        0.006);
            VERIFY_NEAR(sum(run, QStringList{"--at", "exit"}, "bytes") / 1e6, figure("total memory leaked"), 0.006);
            QCOMPARE(sum(run, QStringList{"--allocated"}, "count"), figure("calls to allocation functions"));
            VERIFY_NEAR(reportOf(run)["peak_bytes"].toDouble() / 1e6,
                        figure("peak RSS \\(including heaptrack overhead\\)"), 0.006);
            VERIFY_CONTAINS(reportOf(run).value("verdict")["summary"].toString(), "comes from leak");
        }
        const auto temporaryIn = [](const QString& run) {
            return querySql(run, "SELECT max(value) FROM activity WHERE name = 'temporary_allocations'").toDouble();
        };
        QCOMPARE(temporaryIn(converted), figure("temporary memory allocations"));
        QFile::remove(file);
        runProgram({"heaptrack", "--raw", "-o", folder + "/raw", builtFile("tests/hello")});
        VERIFY_CONTAINS(runTidemark({"report", onlyFileIn(folder)}).err, "heaptrack_interpret");
    }

    void massifsInstructionsAreNeverSeconds() {
        const QString file = scratch("massif.out");
        runProgram(QStringList{"valgrind", "--tool=massif", "--massif-out-file=" + file} + service("1"));
        const QJsonObject report = reportOf(file);
        QCOMPARE(report["axis"], "instructions");
        QVERIFY(report["duration_s"].isNull() && report["verdict"]["growing"].isNull());
        VERIFY_NEAR(report["peak_bytes"].toDouble(), 30 * kMiB, kMiB);
        QCOMPARE(totalIn(groupsIn(file), "loadTable"), 20 * kMiB);
        QVERIFY(!runTidemark({"report", file}).out.contains(QRegularExpression("0:0\\d")));
        const QString picture = scratch("massif.svg");
        runTidemark({"plot", file, "--by", "site", "-o", picture});
        VERIFY_CONTAINS(readFile(picture), "Instructions executed");
        const QJsonObject result = runTidemark({"compare", file, recordRun(service("1"), {}), "--json"}).json();
        QCOMPARE(result["same_metric"], false);
    }

    void pidstatAndMprofShowTheLeak() {
        Running target(service("100"));
        const QString dat = scratch("mprof.dat");
        Running mprof({"/usr/bin/python3", "-m", "mprof", "attach", "-t", "3", "-o", dat, target.pidText()});
        for (const QString layout : {"-r", "-urh"}) {
            const QJsonObject report = reportOf(writeFile(
                "pidstat.txt", runProgram({"pidstat", layout, "-p", target.pidText(), "1", "2"}).out.toUtf8()));
            QCOMPARE(report["processes"][0]["pid"], target.pid());
            QCOMPARE(report["processes"][0]["readings"], 2);
            QVERIFY(report["peak_bytes"].toInteger() > 35 * kMiB);
        }
        mprof.finish();
        VERIFY_NEAR(reportOf(dat).value("verdict")["bytes_per_s"].toDouble(), 10 * kMiB, kMiB);
    }
};

TIDEMARK_SUITE(PeersTest);

} // namespace tidemark::test

#include "peers_test.moc"
