#include "model/analysis/diagnosis/report.h"
#include "model/formats/export/report_json.h"
#include "model/formats/open_run.h"
#include "model/store/run_file.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class MprofTest : public QObject {
    Q_OBJECT

    static Run sample(const QString& name, const ImportOptions& options = {}) {
        return openRun(sourceFile("tests/data/mprof/" + name).toStdString(), options);
    }
    static Run parsed(const QByteArray& text, const ImportOptions& options = {}) {
        Run run = openRun(writeFile("x.dat", text).toStdString(), options);
        run.info.path.clear(); // Each has a file of its own, which the next step names.
        return run;
    }
    static std::string json(const Run& run) { return reportJson(run, analyse(run)); }
    static double peakMiB(const Run& run) { return double(analyse(run).peak->at.value) / kMiB; }

private Q_SLOTS:
    void childrenAreNotCountedTwice() {
        // Both files are of a 108 MiB parent with three forks of 104.6 MiB.
        VERIFY_NEAR(peakMiB(sample("mprof_M.dat")), 422.2, 0.2);
        VERIFY_NEAR(peakMiB(sample("mprof_C_M.dat")), 422.3, 0.2);
        VERIFY_NEAR(*sample("mprof_C_M.dat").processes.front().peakRss, 108.4 * kMiB, 0.2 * kMiB);
        VERIFY_CONTAINS(sample("mprof_C_M.dat").textsOf(event::kNote).at(0).c_str(), "include the children (inferred");
        VERIFY_NEAR(peakMiB(sample("mprof_C_M.dat", {.memIncludesChildren = false})), 736.2, 0.3);
    }

    void zombiesAndTheFakeChildAreNotData() {
        const Run run =
            parsed("CMDLINE a\nMEM 10 100.0000\nCHLD 7 5 100.0001\nCHLD 8 6 100.0001\n"
                   "MEM 10 100.1000\nCHLD 0 0.000000 100.1001\n"
                   "MEM 10 100.2000\nCHLD 7 0.000000 100.2001\nCHLD 8 6 100.2001\nCHLD 9 0.000000 100.2001\n"
                   "MEM -1 100.2500\nMEM 0.000000 100.3000\n");
        QCOMPARE(run.processes.size(), 3);
        QCOMPARE(run.seriesOf(Metric::Rss, ProcessId::Tree).valueAt(100ms), 21 * kMiB);
        QCOMPARE(run.seriesOf(Metric::Rss, ProcessId::Tree).valueAt(200ms), 16 * kMiB);
        QVERIFY(run.info.duration == 200ms && run.processes[0].ended);
    }

    void childrenNumberedByPositionKeepTheirIdentity() {
        const Run run = parsed("CMDLINE a\nMEM 1 100.0000\nCHLD 0 5 100.0000\nCHLD 1 50 100.0000\n"
                               "MEM 1 100.1000\nCHLD0 51 100.1000\n");
        QCOMPARE(run.processes.size(), 3);
        QCOMPARE(run.processes[1].peakRss, 5 * kMiB);
        QCOMPARE(run.processes[2].peakRss, 51 * kMiB);
        QVERIFY(!run.processes[2].pid);
    }

    void appendedRunsAreSuccessiveProcesses() {
        const Run run =
            parsed("CMDLINE a\nMEM 10 100.0000\nMEM 11 100.1000\nCMDLINE b\nMEM 3 160.0000\nMEM 4 160.1000\n"
                   "FUNC late 1 100.0100 1 100.0900 0\n");
        QCOMPARE(run.processes.size(), 2);
        QCOMPARE(run.processes[1].command, "b");
        QVERIFY(run.processes[1].life.from == 60s);
        QVERIFY(!totalOf(run, Metric::Rss).valueAt(30s));
        QCOMPARE(std::ranges::find(run.events, event::kSpan, &Event::kind)->process, ProcessId(1));
    }

    void spansAndCommandsMayHoldBlanks() {
        QCOMPARE(sample("mprof_func_first_spaces.dat").textsOf(event::kSpan),
                 (std::vector<std::string>{"__main__.f", "load the data"}));
        QCOMPARE(sample("mprof_multiline_cmd.dat").info.command, "python -c 'import time\n\ntime.sleep(.3)'");
        QCOMPARE(sample("mprof_attach_pid.dat").processes.front().pid, 28881);
    }

    void theEarliestBareFormatIsRead() {
        VERIFY_NEAR(peakMiB(parsed("1.5 1370000000.1000\n2.5 1370000000.2000\n")), 2.5, 0);
    }

    void aClockSetBackKeepsTheOrder() {
        const Run run =
            parsed("CMDLINE a\nMEM 1 100.0000\nMEM 2 100.1000\nMEM 3 100.2000\nMEM 4 40.0000\nMEM 5 40.1000\n");
        QVERIFY(run.info.duration == 400ms);
        VERIFY_NEAR(peakMiB(run), 5, 0);
    }

    void howAFileWasSavedChangesNothing() {
        const QByteArray clean = readFile(sourceFile("tests/data/mprof/mprof_M.dat"));
        const QString text = clean;
        const QByteArray utf16 = "\xFF\xFE" + QByteArray(reinterpret_cast<const char*>(text.utf16()), text.size() * 2);
        for (const QByteArray& variant : QByteArrayList{
                 QByteArray(clean).replace("\n", "\r\n"), QByteArray(clean).replace("\n", "\r"), "\xEF\xBB\xBF" + clean,
                 "\n" + QByteArray(clean).replace("\n", "\n \n"), clean.chopped(1), utf16, clean + "ME",
                 clean + "MEM 999.0", clean + "MEM 999.000000 17981", clean + "MEM 999.000000 1798176632.9"})
            QCOMPARE(json(parsed(variant)), json(parsed(clean)));
    }

    void aBadLineIsReportedWithItsNumber() {
        QString warning;
        const Run run = parsed("CMDLINE a\nMEM 1 100.0000\nMEM nan 100.1000\nMEM 2 100.2000\n",
                               {.warn = [&](const std::string& text) { warning = text.c_str(); }});
        VERIFY_CONTAINS(warning, "line 3: 'MEM nan 100.1000'");
        QCOMPARE(run.processes.front().readings, 2);
        VERIFY_CONTAINS(errorOf([] { parsed("CMDLINE a\n"); }), "holds no memory readings");
    }

    void aSavedImportReportsTheSame() {
        const Run run = openRun(sourceFile("tests/data/traces/gunicorn_restarts.dat").toStdString());
        const std::string path = scratch("saved.tidemark").toStdString();
        saveRun(path, run, Overwrite::No);
        QCOMPARE(json(openRun(path)), json(run));
    }
};

TIDEMARK_SUITE(MprofTest);

} // namespace tidemark::test

#include "mprof_test.moc"
