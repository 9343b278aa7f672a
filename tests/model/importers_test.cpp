#include "model/analysis/diagnosis/report.h"
#include "model/formats/export/export.h"
#include "model/formats/export/report_text.h"
#include "model/store/heap_tables.h"
#include "model/store/run_file.h"
#include "tests/model/imported.h"
#include "tests/support/programs.h"
#include "tests/support/testing.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>

namespace tidemark::test {

class ImportersTest : public QObject {
    Q_OBJECT

    static QByteArray made(const QString& name) { return readFile(sourceFile("tests/data/imports/" + name)); }

    static std::string csvOf(const Run& run) {
        std::string text;
        writeCsv(run, [&](std::string_view piece) { text += piece; });
        return text;
    }

    static void add(const char* name, const QByteArray& table) { QTest::newRow(name) << table; }

    static void addLogsOfPrograms() {
        add("a program's own lines",
            "10:00:00 INFO Memory usage: 1.5 MB\n10:00:01 INFO tracemalloc: Current=0.1 MB\n10:00:02 INFO Listening\n"
            "10:01:00 INFO Memory usage: 2 MB\n10:01:01 INFO tracemalloc: Current=0.2 MB\n"
            "10:02:00 WARNING Memory usage: 1,250.0 MB\n");
        add("a level before the time", "I, [2026-01-01T10:00:00.1 #7]  INFO -- : RSS: 1536 KB\n"
                                       "I, [2026-01-01T10:01:00.1 #7]  INFO -- : RSS: 2048 KB\n"
                                       "W, [2026-01-01T10:02:00.1 #7]  WARN -- : RSS: 1280000 KB\n");
        add("a container before the time", "web-1  | [10:00:00] rss=1.5MiB cpu=00:00:01\n"
                                           "web-1  | [10:01:00] rss=2MiB cpu=00:00:02\n"
                                           "web-1  | [10:02:00] rss=1250MiB cpu=00:00:03\n");
        add("a labelled time", "Time: 2026-01-01 10:00:00, RSS: 1.5 MB\nTime: 2026-01-01 10:01:00, RSS: 2 MB\n"
                               "Time: 2026-01-01 10:02:00, RSS: 1250 MB\n");
        add("a time among the fields", "at=2026-01-01 10:00:00 rss=1.5MiB\nat=2026-01-01 10:01:00 rss=2MiB\n"
                                       "at=2026-01-01 10:02:00 rss=1250MiB\n");
        add("a line for each service",
            "10:00:00 api memory: 1 MB\n10:00:00 db memory: 512 kB\n10:01:00 api memory: 1 MB\n"
            "10:01:00 db memory: 1 MB\n10:02:00 api memory: 250 MB\n10:02:00 db memory: 1000 MB\n");
        add("Python's dicts",
            "10:00:00 - INFO - now: {'at': '9:00', 'rss_mb': 1.5, 'vms_mb': 9}\n10:00:01 - INFO - limit: 80%\n"
            "10:01:00 - INFO - now: {'at': '9:00', 'rss_mb': 2, 'vms_mb': 9}\n"
            "10:02:00 - INFO - now: {'at': '9:00', 'rss_mb': 1250, 'vms_mb': 9}\n");
        add("Node's objects",
            "10:00:00 {\n  heapUsed: '1 MB',\n  rss: '1.5 MB'\n}\n10:01:00 {\n  heapUsed: '1 MB',\n  rss: "
            "'2 MB'\n}\n10:02:00 {\n  heapUsed: '1 MB',\n  rss: '1250 MB'\n}\n");
        add("Go's MemStats",
            "10:00:00 Alloc = 1.5 MiB\tSys = 70 MiB\tNumGC = 1\n10:01:00 Alloc = 2 MiB\tSys = 70 MiB\tNumGC = "
            "2\n10:02:00 Alloc = 1250 MiB\tSys = 70 MiB\tNumGC = 3\n");
        add("indented JSON",
            "{\n \"samples\": [\n  {\n   \"mem\": {\n    \"rss_mb\": 1.5\n   },\n   \"ts\": 0,\n   \"tags\": [\n    "
            "1\n   ]\n  },\n"
            "  {\"ts\": 60, \"mem\": {\"rss_mb\": 2}},\n  {\"ts\": 120, \"mem\": {\"rss_mb\": 1250}}\n ]\n}\n");
        add("JSON lines that end in CR",
            "{\"ts\":0,\"rss_mb\":1.5}\r{\"ts\":60,\"rss_mb\":2}\r{\"ts\":120,\"rss_mb\":1250}\r");
    }

    static void addLogsOfLoops() {
        add("top", "top - 10:00:00 up\n  PID USER PR NI VIRT RES SHR S %CPU %MEM TIME+ COMMAND\n 7 a 20 0 9g 1536 9 S "
                   "1.0 1.3 0:00.10 x\n"
                   "top - 10:01:00 up\n 7 a 20 0 9g 2,0m 9 S 1,0 1,3 0:00.10 x\ntop - 10:02:00 up\n 7 a 20 0 9g 1250m "
                   "9 S 1.0 1.3 0:00.10 x\n");
        add("free -h", "=== 10:00:00 ===\n total used free\nMem: 8Gi 1.5Mi 1Gi\n=== 10:01:00 ===\nMem: 8Gi 2.0Mi "
                       "1Gi\n=== 10:02:00 ===\nMem: 8Gi 1250Mi 1Gi\n");
        add("status", "1700000000 VmRSS:\t 1536 kB\n1700000060 VmRSS:\t 2048 kB\n1700000120 VmRSS:\t 1280000 kB\n");
        add("status, pasted from a web page",
            "1700000000 VmRSS:\u00A01536 kB\n1700000060 VmRSS: 2048\u00A0kB\n1700000120 VmRSS: 1280000 kB\n");
        add("status, coloured by grep",
            "1700000000 \x1B[01;31m\x1B[KVmRSS\x1B[m\x1B[K: 1536 kB\n1700000060 VmRSS: 2048 "
            "kB\n1700000120 VmRSS: 1280000 kB\n");
    }

private Q_SLOTS:
    void tablesOfEveryLayoutGiveOneCurve_data() {
        QTest::addColumn<QByteArray>("table");
        addLogsOfPrograms();
        addLogsOfLoops();
        add("epoch", "time,rss_bytes\n1700000000,1572864\n1700000060,2097152\n1700000120,1310720000\n");
        add("milliseconds",
            "Time,\"memory (KiB)\"\n1700000000000,1536\n1700000060000,2048\n1700000120000,\"1,280,000\"\n");
        add("Grafana", "sep=,\r\n\"Time\",\"api\"\r\n2026-01-31 23:59:00,1.50 MiB\r\n2026-02-01 00:00:00,2 "
                       "MiB\r\n2026-02-01 00:01:00,1250 MiB\r\n");
        add("decimal comma",
            "Speicher\n\nZeit;RSS [MiB]\n31.01.2026 10:00;1,5\n31.01.2026 10:01;2,0\n31.01.2026 10:02;1.250,0\n");
        add("zones", "t\tmem_mb\tcpu\n2026-01-01T12:00:00+02:00\t1.5\t3\n2026-01-01T10:01:00Z\t2\t4\n2026-01-01T05:02:"
                     "00-0500\t1250\t5\n");
        add("newest first", "elapsed (min)|size MiB\n2|1250\n1|2\n0|1.5\n");
        add("month first",
            "Date,Time,Memory\n1/13/2026,11:59:00 AM,1536K\n1/13/2026,12:00:00 PM,2M\n1/13/2026,12:01:00 PM,1250M\n");
        add("ps", "  PID   RSS COMMAND\n23:59:00 41 1536 a b\n00:00:00 41 2048 a b\n00:01:00 41 1280000 a b\n");
        add("date", "Fri Dec  4 09:00:00 UTC 2026 1536 kB\nFri Dec  4 09:01:00 UTC 2026 2048 kB\nFri Dec  4 09:02:00 "
                    "UTC 2026 1280000 kB\n");
        add("date with the day first", "Fri  4 Dec 2026 09:00:00 GMT\t1536 kB\nFri  4 Dec 2026 09:01:00 GMT\t2048 "
                                       "kB\nFri  4 Dec 2026 09:02:00 GMT\t1280000 kB\n");
        add("a web server's log", "time,MiB\n25/Dec/2026:10:00:00 +0100,1.5\n25/Dec/2026:09:01:00 "
                                  "+0000,2\n25/Dec/2026:09:02:00 +0000,1250\n");
        add("MBytes", "time,Used MBytes\n0,1.5\n60,2\n120,1250\n");
        add("a blank name", "time,Name,rss_mb\n0,,1.5\n60,,2\n120,,1250\n");
        add("dates on lines of their own",
            "2026-01-01 10:00:00\n PID RSS COMMAND\n 7 1536 a\n2026-01-01 10:01:00\n PID RSS COMMAND\n 7 2048 "
            "a\n2026-01-01 10:02:00\n PID RSS COMMAND\n 7 1280000 a\n");
        add("docker stats", "1700000000 web 1.5MiB / 8GiB 1kB / 2kB\n1700000060 web 2MiB / 8GiB 5kB / 6kB\n1700000120 "
                            "web 1250MiB / 8GiB 7kB / 9kB\n");
        add("what is no part",
            "time,rss_mb,heapUsed_mb,VmPeak kB,limits (MiB)\n0,1.5,1,9,9\n60,2,1,9,9\n120,1250,1,9,9\n");
        add("odd names", "Time,read-replica,cpu-b\n0,1 MiB,0.5 MiB\n60,1 MiB,1 MiB\n120,250 MiB,1000 MiB\n");
        add("namesakes", "time,rss_mb,comm\n0,1,w\n0,0.5,w\n60,1,w\n60,1,w\n120,250,w\n120,1000,w\n");
        add("numbered workers", "time,worker,rss_mb\n0,1,1\n0,2,0.5\n60,1,1\n60,2,1\n120,2,1000\n120,1,250\n");
        add("a metric column",
            "time,metric,MiB\n0,rss,1.5\n0,vsz,9000\n60,rss,2\n60,vsz,9000\n120,rss,1250\n120,vsz,9000\n");
        add("a changing state", "time PID WCHAN RSS\n0 7 poll 1536\n60 7 read 2048\n120 7 poll 1280000\n");
        add("spreadsheet days", "Date;MiB\n46279,5;1,5\n46279,500694;2\n46279,501389;1250\n");
        add("compact", "stamp,MiB\n20260914100000,1.5\n20260914100100,2\n20260914100200,1250\n");
        add("a size that looks like a fraction",
            "time,kB\n2026-09-14 10:00:00,1536\n2026-09-14 10:01:00,2048\n2026-09-14 10:02:00,1280000\n");
        add("headings on every turn",
            "10:00:00\nCONTAINER ID NAME MEM USAGE / LIMIT\nweb 1.5MiB / 8GiB\n10:01:00\nCONTAINER ID NAME MEM USAGE / "
            "LIMIT\nweb 2MiB / 8GiB\n10:02:00\nCONTAINER ID NAME MEM USAGE / LIMIT\nweb 1250MiB / 8GiB\n");
        add("hours and minutes, newest first", "time,rss_mb\n00:01,1250\n00:00,2\n23:59,1.5\n");
        add("brackets", "[2026-09-14 10:00:00] 1.5 MiB\n[2026-09-14 10:01:00] 2 MiB\n[2026-09-14 10:02:00] 1250 MiB\n");
        add("syslog over the new year", "time,rss_mb\nDec 31 23:59:00,1.5\nJan  1 00:00:00,2\nJan  1 00:01:00,1250\n");
        add("summer time ends",
            "time,rss_mb\n2026-10-25 02:59:00 CEST,1.5\n2026-10-25 02:00:00 CET,2\n2026-10-25 02:01:00 CET,1250\n");
        add("an index, a label and a trailing comma",
            ",t,phase,rss_mb\n0,0,load,1.5,\n1,60,\"a\nb\",2,\n2,120,save,1250,\n");
        add("no-break spaces between words and thousands",
            "time\u00A0rss_kb\n0\u00A01536\n60 2\u00A0048\n120 1\u202F280\u202F000\n");
        add("meminfo", "10:00:00\nMemTotal: 2001536 kB\nMemAvailable: 2000000 kB\n10:01:00\nMemTotal: 2001536 "
                       "kB\nMemAvailable: 1999488 kB\n"
                       "10:02:00\nMemTotal: 2001536 kB\nMemAvailable: 721536 kB\n");
        add("jstat", "Timestamp S0U S1U EC EU OC OU YGC\n5.0 0 512 9 512 9 512 1\n65.0 0 0 9 1024 9 1024 2\n125.0 0 0 "
                     "9 1000000 9 280000 3\n");
        add("JSON lines", "{\"ts\":0,\"mem\":{\"rss_mb\":1.5,\"heap_mb\":1}}\n{\"ts\":9,\"msg\":\"hi\"}\n{\"ts\":60,"
                          "\"mem\":{\"rss_mb\":2}}\n"
                          "{\"ts\":120,\"mem\":{\"rss_mb\":1250}}\n");
        add("a row of units", "time,rss\ns,MiB\n0,1.5\n60,2\n120,1250\n");
        add("a mean beside the parts",
            "time,a,b,avg\n0,1MiB,0.5MiB,0.75MiB\n60,1MiB,1MiB,1MiB\n120,250MiB,1000MiB,625MiB\n");
        add("an id that is idle time", "time,id,rss_mb\n0,97,1.5\n60,3,2\n120,97,1250\n");
        add("names and values", "[10:00:00] pid=7 vsz=9GiB rss=1536kB\n[10:01:00] pid=7 vsz=9GiB "
                                "rss=2048kB\n[10:02:00] pid=7 vsz=9GiB rss=1280000kB\n");
        add("a title with a size", "Memory: 16 GB\ntime,rss_mb\n0,1.5\n60,2\n120,1250\n");
        add("the header's unit in the cells", "time,rss_mb\n0,1.5 MB\n60,2 MB\n120,1250 MB\n");
        add("Prometheus, with sorted keys",
            R"({"data":{"result":[{"metric":{"__name__":"rss_bytes","note":")" + QByteArray(400, 'x') +
                R"("},"values":[[1700000000,"1572864"],[1700000060,"2097152"],[1700000120,"1310720000"]]}],)"
                R"("resultType":"matrix"},"status":"success"})");
        add("sar", "09:59:00 kbmemfree kbmemused %memused\n10:00:00 9.0G 1.5M 1%\n10:00:00 kbswpfree kbswpused "
                   "%swpused\n10:00:00 5 5 5\n"
                   "10:01:00 kbmemfree kbmemused %memused\n10:01:00 9 2048 1\n10:02:00 9 1280000 1\nAverage: 9 5 1\n");
        add("wide", "time,a (MiB),b (MiB)\n0,1,0.5\n60,1,1\n120,250,1000\n");
        add("with a total", "time,a (MiB),b (MiB),total (MiB)\n0,1,0.5,1.5\n60,1,1,2\n120,250,1000,1250\n");
        add("long", "name,time,MiB\na,0,1\nb,0,0.5\na,60,1\nb,60,1\nb,120,1000\na,120,250\n");
    }
    void tablesOfEveryLayoutGiveOneCurve() {
        QFETCH(QByteArray, table);
        const Run run = opened(table);
        QCOMPARE(curveOf(run), "0=1.5 60=2 120=1250");
        QVERIFY(run.textsOf(event::kNotSeen).empty());
    }

    void aColumnMayBeginLate() {
        QByteArray table = "Time,pod-a,pod-b\n";
        for (int second = 0; second < 300; ++second)
            table += QByteArray::number(second) + ",1 MiB,\n";
        QCOMPARE(opened(table + "300,1 MiB,7 MiB\n").processes.size(), 2);
    }

    void ourOwnCsvGivesTheSameCurves() {
        const Run run = opened("time,name,rss_mb\n0,\"a,b\",1\n0,c,4\n60,\"a,b\",2\n60,c,4\n120,\"a,b\",\n120,c,4\n180,"
                               "\"a,b\",3\n180,c,4\n");
        QCOMPARE(csvOf(opened(QByteArray::fromStdString(csvOf(run)))), csvOf(run));
    }

    void anEmptyColumnIsRefusedAndABrokenRecordIsNamed() {
        VERIFY_CONTAINS(errorOf([] { opened("time,rss_mb,swap_mb\n0,,0\n1,,0\n2,,0\n"); }),
                        "no values in its column 'rss_mb'");
        std::string warning;
        const Run run =
            opened("{\"time\": 0, \"rss_mb\": 1}\n{\"time\": 1, \"rss_mb\": 2}\n{\"time\": 2, \"rss_mb\": 3,}\n",
                   {.warn = [&](const std::string& text) { warning = text; }});
        QCOMPARE(curveOf(run), "0=1 1=2");
        VERIFY_CONTAINS(warning.c_str(), "line 3");
    }

    void columnsAreAddedOnlyIfTheyAreParts_data() {
        QTest::addColumn<QByteArray>("header");
        QTest::addColumn<int>("peak");
        for (const auto& [header, peak] :
             {std::pair("api_mb,db_mb,cache_mb", 33 + 200 + 1002),
              {"api_rss_mb,cache_rss_mb,api_vsz_mb", 233},
              {"mem_used_mb,mem_free_mb,mem_total_mb", 33},
              {"heapUsedMB,heapTotalMB,rssMB", 1002},
              {"rss_mb,rss_anon_mb,net_in_mb", 33},
              {"heap_used_mb,heap_max_mb,heap_committed_mb", 33},
              {"process_memory_mb,cpu,system_memory_mb", 33},
              {"rss（MB）,cpu,threads", 33},
              {R"(\\H\Process(_total)\Working Set MB,cpu,\\H\Process(a)\Working Set MB)", 33},
              {"memory_mb,disk_mb,gpu_memory_mb", 33},
              {"rss_min_mb,rss_avg_mb,rss_max_mb", 200}})
            QTest::newRow(header) << QByteArray(header) << peak;
    }
    void columnsAreAddedOnlyIfTheyAreParts() {
        QFETCH(QByteArray, header);
        QFETCH(int, peak);
        QCOMPARE(outline(opened("time," + header + "\n0,11,200,1000\n1,22,200,1001\n2,33,200,1002\n")).peak->at.value,
                 peak * kMiB);
    }

    void flagsSettleWhatIsUnclear() {
        const QByteArray table = "before_rss_mb,after_rss_mb,n\n1,5,0\n2,6,30\n";
        VERIFY_CONTAINS(errorOf([&] { opened(table); }),
                        QRegularExpression("--column .*'before_rss_mb', 'after_rss_mb'"));
        VERIFY_CONTAINS(errorOf([&] { opened(table, {.columns = {"2"}}); }), "--every");
        QCOMPARE(curveOf(opened(table, {.columns = {"after_rss_mb"}, .every = 5s})), "0=5 5=6");
        QCOMPARE(curveOf(opened(table, {.columns = {"1", "2"}, .timeColumn = "n"})), "0=6 30=8");
        VERIFY_CONTAINS(errorOf([&] { opened(table, {.columns = {"rss"}}); }), "no column 'rss'");
        VERIFY_CONTAINS(errorOf([] { opened("time,rss_mb\n1.79E+12,1\n1.79E+12,2\n1.79E+12,3\n"); }), "same time");
        VERIFY_CONTAINS(errorOf([] { opened("time\trss_kb\n0\t102.400\n60\t104.960\n"); }), "--decimal");
        QCOMPARE(curveOf(opened("NAME  CPU(cores)  MEMORY(bytes)\na  5m  1Mi\nb  5m  2Mi\nNAME  CPU(cores)  "
                                "MEMORY(bytes)\na  9m  3Mi\nb  5m  2Mi\n",
                                {.every = 15s})),
                 "0=3 15=5");
    }

    void twoContainersOnOneLineAreAskedAbout() {
        const QByteArray table = "10:00:00,web,1MiB / 8GiB,db,2MiB / 8GiB\n10:01:00,web,3MiB / 8GiB,db,4MiB / 8GiB\n";
        VERIFY_CONTAINS(errorOf([&] { opened(table); }), "--column among '3', '5'");
        QCOMPARE(curveOf(opened(table, {.columns = {"3", "5"}})), "0=3 60=7");
    }

    void aLongTableIsSavedWithoutBeingHeld() {
        constexpr int kRows = 300'000; // More than a spool keeps in memory.
        QByteArray table = "time_s,rss_kb\n";
        for (int row = kRows; row-- > 0;)
            table += QByteArray::number(row) + "," + QByteArray::number(1 + row % 1000) + "\n";
        SpooledSeries spooled;
        const Run bare = opened(table, {.spooled = &spooled});
        QVERIFY(bare.series.empty());
        const std::string path = scratch("long.tidemark").toStdString();
        saveRun(path, bare, Overwrite::No, spooled);
        const Run run = openRun(path);
        const auto points = run.seriesOf(Metric::Rss, ProcessId(1)).points();
        QCOMPARE(std::ssize(points), kRows);
        for (int row = 0; row < kRows; ++row)
            QVERIFY(points[row] == Point({row * 1s, (1 + row % 1000) * kKiB}));
    }

    void aMeasureOnOtherLinesIsNamedAndCanBeChosen() {
        const QByteArray log = "10:00:00 RSS: 9 MB\n10:00:00 heap: 1 MB\n10:01:00 RSS: 8 MB\n10:01:00 heap: 2 MB\n";
        QCOMPARE(curveOf(opened(log)), "0=9 60=8");
        VERIFY_CONTAINS(reportText(opened(log), analyse(opened(log))).c_str(), "Other lines give 'heap'");
        QCOMPARE(curveOf(opened(log, {.columns = {"heap"}})), "0=1 60=2");
        QCOMPARE(outline(opened(log, {.sizeUnit = 1'000'000})).peak->at.value, 9'000'000);
    }

    void memoryInALogWinsOverOtherSizesUnlessOneIsChosen() {
        const QByteArray log = "10:00:00 Memory: 9 MiB\n10:00:00 size: 1 MiB\n10:00:01 size: 1 MiB, spool: 4 MiB\n"
                               "10:01:00 Memory: 8 MiB\n10:01:00 size: 1 MiB\n10:01:01 size: 1 MiB, spool: 5 MiB\n"
                               "10:02:00 Memory: 7 MiB\n";
        QCOMPARE(curveOf(opened(log)), "0=9 60=8 120=7");
        QCOMPARE(curveOf(opened(log, {.columns = {"spool"}})), "0=4 60=5");
    }

    void aProcessWithNoMemoryLeftHasEnded() {
        for (const char* log : {"NAME  CPU %  MEM USAGE / LIMIT\nweb 1% 1MiB / 2MiB\noff 0% 0B / 0B\n"
                                "web 1% 2MiB / 2MiB\nweb 0% 0B / 0B\n",
                                "7 root 20 0 9 1024 1 S 1 1 0:01.00 web\n2 root 20 0 0 0 0 S 0 0 0:00.00 kthreadd\n"
                                "7 root 20 0 9 2048 1 S 1 1 0:01.00 web\n7 root 20 0 0 0 0 Z 0 0 0:01.00 web\n"}) {
            const Run run = opened(log, {.every = 1s});
            QCOMPARE(curveOf(run), "0=1 1=2 2=0");
            QCOMPARE(run.processes.size(), 1U);
            QVERIFY(run.processes.front().ended);
        }
    }

    void allThatIsMissingIsAskedForAtOnce() {
        VERIFY_CONTAINS(errorOf([] { opened("used,current\n1,5\n2,6\n"); }),
                        QRegularExpression("--column .*--every .*--unit"));
    }

    void aSpaceInsideAUnitChangesNothing() { QCOMPARE(curveOf(opened("time,RSS (Mi B)\n0,1\n1,2\n")), "0=1 1=2"); }

    void aServiceMayBeCalledWorker() {
        QCOMPARE(curveOf(opened("time,api,worker\n0,100,20\n60,102,21\n", {.sizeUnit = kMiB})), "0=120 60=123");
    }

    void whatATableDoesNotSayIsAskedFor() {
        const QByteArray table = "date,memory\n01/02/2026,5\n01/03/2026,6\n";
        VERIFY_CONTAINS(errorOf([&] { opened(table); }), QRegularExpression("--unit .* and --date-order"));
        QCOMPARE(opened(table, {.sizeUnit = kMiB, .dateOrder = DateOrder::MonthFirst}).info.duration, 24h);
        QCOMPARE(opened(table, {.sizeUnit = kMiB, .dateOrder = DateOrder::DayFirst}).info.duration, 28 * 24h);
    }

    void badRowsAreNamedAndEmptyCellsAreGaps() {
        const Run run = opened("t,MiB\n0,1\n1,\n2,3\n3,4x\n4,5\n5,6\n");
        QCOMPARE(curveOf(run), "0=1 gap 2=3 4=5 5=6");
        VERIFY_CONTAINS(run.textsOf(event::kNotSeen).at(0).c_str(), "line 5");
        VERIFY_CONTAINS(errorOf([] { opened("PID RSS VSZ\n7 100 900\n7 200 900\n"); }), "no column of times");
        VERIFY_CONTAINS(errorOf([] { opened("1700000000 4242 100\n1700000001 4242 200\n", {.sizeUnit = kKiB}); }),
                        "header");
        QCOMPARE(curveOf(opened("sep=,\nelapsed_time,nproc,cpu,mem_real,mem_virtual\n0,1,0,10,20\n")), "0=10");
        VERIFY_CONTAINS(errorOf([] { opened("Dear Sir,\nin 2026, 5 things happened.\n"); }), "nor in a format");
    }

    void psrecordAndCylcGiveTheirOwnFigures() {
        for (const char* name : {"psrecord.csv", "psrecord_plain.log", "psrecord_io.log"}) {
            const bool csv = QString(name).endsWith("csv");
            double highest = 0;
            for (const QByteArray& row : made(name).split('\n'))
                highest = std::max(highest, row.simplified().split(csv ? ',' : ' ').value(csv ? 3 : 2).toDouble());
            VERIFY_NEAR(outline(opened(made(name))).peak->at.value, highest * kMiB, 1);
        }
        const QByteArray log = made("cylc.flow.main_loop.log_memory.json");
        const QJsonArray rows = QJsonDocument::fromJson(log).array();
        const Run run = opened(log);
        QCOMPARE(totalOf(run, Metric::Heap).points().back().value, rows.last()[1]["total"].toInteger());
        QCOMPARE(run.series.at({Dimension::Reported, "config", ProcessId(1)}).points()[1].value,
                 rows[1][1]["config"].toInteger());
        QVERIFY(!run.has(Dimension::Reported, "total"));
        QVERIFY(run.info.complete && !opened(log.left(log.size() / 2)).info.complete);
        QCOMPARE(
            curveOf(opened(
                R"j({"times":[1e9,1000000005],"objects":{"x":[1,2]},"size":{"x":[1,2],"data_store_mgr (total)":[1048576,2097152]}})j")),
            "0=1 5=2");
    }

    void pidstatIsReadInAnyLocale() {
        for (const auto& [first, second, size] :
             {std::tuple("11:59:59 PM", "12:00:01 AM", "2048"), {"23时59分59秒", "00时00分01秒", "2,0M"}})
            QCOMPARE(
                curveOf(opened(
                    QString(
                        "Linux 6.1 (h) \t12/31/2026 \t_x86_64_\n\n%1 UID PID minflt/s majflt/s VSZ RSS %MEM Command\n"
                        "%1 0 7 0,00 0,00 9000 1024 0,1 my app\n\n%2 UID PID %usr Command\n%2 0 7 5,0 my app\n\n"
                        "%2 UID PID minflt/s majflt/s VSZ RSS %MEM Command\n%2 0 7 0,00 0,00 9000 %3 0,1 my app\n"
                        "Average: 0 7 0,00 0,00 9000 99999 0,1 my app\n")
                        .arg(first, second, size)
                        .toUtf8())),
                "0=1 2=2");
    }

    void compressedFilesOpenAndCutOnesWarn() {
        const QString plain = sourceFile("tests/data/traces/node_sawtooth.dat");
        for (const char* tool : {"gzip", "zstd", "bzip2", "xz"}) {
            const QString packed = scratch("packed");
            runProgram(
                {"sh", "-c", R"({ head -n 300 "$1" | $0; tail -n +301 "$1" | $0; } > "$2")", tool, plain, packed});
            QCOMPARE(curveOf(openRun(packed.toStdString())), curveOf(openRun(plain.toStdString())));
            runProgram({"sh", "-c", "seq -f '%.0f,5MiB' 300000 | $0 > \"$1\"", tool, packed});
            VERIFY_CONTAINS(opened(readFile(packed).chopped(40)).textsOf(event::kNotSeen).back().c_str(), "cut short");
        }
        const QString zipped = scratch("log.zip");
        runProgram({"zip", "-j", zipped, plain});
        QCOMPARE(curveOf(openRun(zipped.toStdString())), curveOf(openRun(plain.toStdString())));
        const QString bomb = scratch("bomb");
        runProgram({"sh", "-c", "yes CMDLINE | head -n 1 | cat - /dev/zero | head -c 9M | zstd > \"$0\"", bomb});
        VERIFY_CONTAINS(errorOf([&] { openRun(bomb.toStdString()); }), "longer than 4 MiB");
    }

    void publicSamplesAgreeWithAnIndependentParser() {
        const QDir samples(sourceFile("../shared/samples/public"));
        if (!samples.exists())
            QSKIP("the public samples are not part of the project");
        for (const QString& name : samples.entryList({"massif.out.?"})) {
            const QJsonObject expected = QJsonDocument::fromJson(readFile(samples.filePath(name + ".json"))).object();
            const Run run = openRun(samples.filePath(name).toStdString());
            QCOMPARE(run.info.axis == Axis::Seconds, expected["time_unit"] == "ms");
            QVERIFY(run.textsOf(event::kNotSeen).empty());
            Bytes highest = 0;
            QJsonObject lastDetailed;
            for (const QJsonObject& snapshot : objectsOf(expected["snapshots"])) {
                highest =
                    std::max<Bytes>(highest, snapshot["mem_heap"].toInteger() + snapshot["mem_heap_extra"].toInteger() +
                                                 snapshot["mem_stack"].toInteger());
                lastDetailed = snapshot["heap_tree"].isObject() ? snapshot : lastDetailed;
            }
            QCOMPARE(outline(run).peak->at.value, highest);
            Bytes inStacks = 0;
            for (const auto& entry : run.heap ? HeapReader("").answer(run, {.range = {{}, run.info.duration}}).entries
                                              : HeapProfile().entries)
                inStacks += entry.amount.bytes;
            QCOMPARE(inStacks, lastDetailed["mem_heap"].toInteger());
        }
        QVERIFY(openRun(samples.filePath("pidstat_wide.out").toStdString()).has(Metric::Rss));
        VERIFY_CONTAINS(errorOf([&] { openRun(samples.filePath("pidstat_cpu_only.out").toStdString()); }),
                        "no memory column");
    }
};

TIDEMARK_SUITE(ImportersTest);

} // namespace tidemark::test

#include "importers_test.moc"
