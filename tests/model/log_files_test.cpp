// Logs as programs write them, and times as people type them.
#include "model/analysis/diagnosis/log_lines.h"
#include "model/formats/clock_times.h"
#include "model/formats/log_file.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class LogFilesTest : public QObject {
    Q_OBJECT

    /// From 2026-09-14 12:30:00 UTC, which is 14:30:00 in the zone of these tests.
    static constexpr Time kStart = 1'789'389'000s;
    static RunInfo runOf(Time duration = 10min, Time start = kStart) {
        RunInfo run;
        run.source = "run";
        run.startedAt = start;
        run.duration = duration;
        return run;
    }
    static std::vector<LogLine> linesOf(const QByteArray& text, const RunInfo& run = runOf()) {
        return readLog(writeFile("service.log", text).toStdString(), run, {});
    }

private Q_SLOTS:
    void initTestCase() {
        qputenv("TZ", "EET-2");
        tzset();
    }

    void aLineIsPlacedByItsTime_data() {
        QTest::addColumn<QByteArray>("line");
        QTest::addColumn<double>("seconds");
        const auto row = [](const char* name, const QByteArray& line, double seconds = 125) {
            QTest::newRow(name) << line << seconds;
        };
        row("Python", "2026-09-14 14:32:05,250 INFO loading", 125.25);
        row("ISO with a zone", "2026-09-14T07:32:05.5-05:00 loading", 125.5);
        row("UTC that does not say so", "2026-09-14 12:32:05 loading");
        row("gunicorn", "[2026-09-14 12:32:05 +0000] [7] [INFO] loading");
        row("Go", "2026/09/14 14:32:05 loading");
        row("syslog", "Sep 14 14:32:05 web1 shop[7]: loading");
        row("access log", R"(10.0.0.1 - - [14/Sep/2026:12:32:05 +0000] "GET /loading HTTP/1.1" 200)");
        row("Redis", "7:M 14 Sep 2026 14:32:05.000 * loading");
        row("only a clock", "14:32:05.000 [main] INFO loading");
        row("JSON", R"({"due":"2026-09-14T12:39:00Z","msg":"loading","time":"2026-09-14T12:32:05Z"})");
        row("pino", R"({"level":30,"time":1789389125000,"msg":"loading"})");
        row("logfmt", R"(level=info ts=2026-09-14T12:32:05Z msg=loading)");
        row("colours", "\x1b[32m2026-09-14 14:32:05\x1b[0m loading");
        row("a mark and CRLF", "\xef\xbb\xbf"
                               "2026-09-14 14:32:05 loading\r");
    }
    void aLineIsPlacedByItsTime() {
        QFETCH(QByteArray, line);
        QFETCH(double, seconds);
        const std::vector<LogLine> lines = linesOf(line + "\n");
        QCOMPARE(lines.size(), 1U);
        QCOMPARE(lines[0].time, fromSeconds(seconds));
        QVERIFY(lines[0].text.find("loading") != std::string::npos);
        QCOMPARE(lines[0].text.find_first_of("\x1b\r\xef"), std::string::npos);
    }

    void onlyLinesFromTheRunAreKeptAndATracebackGoesWithItsFirst() {
        const std::vector<LogLine> lines = linesOf("2026-09-14 14:00:00 early\n  of early\n"
                                                   "2026-09-14 14:31:00 failed with password=hunter2hunter2\n"
                                                   "  File \"shop.py\", line 7\n2026-09-14 15:00:00 late\n");
        QCOMPARE(lines.size(), 2U);
        QCOMPARE(lines[0].text.find("hunter2"), std::string::npos);
        QCOMPARE(lines[1].time, 60s);
    }

    void aClockAloneIsFollowedPastMidnight() {
        const std::vector<LogLine> lines = linesOf("23:59:50 a\n00:00:10 b\n", runOf(10min, kStart + 9h + 25min));
        QCOMPARE(lines.at(0).time, 290s);
        QCOMPARE(lines.at(1).time, 310s);
    }

    void aLogThatCannotBePlacedSaysWhy() {
        VERIFY_CONTAINS(errorOf([] { linesOf("starting\nready\n"); }), "has no lines with times");
        VERIFY_CONTAINS(errorOf([] { linesOf("2026-09-13 14:32:05 a\n"); }), "no line from the time of the run");
        VERIFY_CONTAINS(errorOf([] { linesOf("2026-09-14 14:32:05 a\n", {}); }), "at what time of day it began");
    }

    void aRareLineComesBeforeTheRoutine() {
        Run run{runOf()};
        std::vector<LogLine> lines{{59500ms, "loading tenant acme"}};
        for (int i = 0; i < 1200; ++i)
            lines.push_back({i * 100ms, "served " + std::to_string(i)});
        layAlong(run, lines);
        const std::vector<LogLine> chosen = logWithin(run, {60s, 60s}, 2);
        QCOMPARE(chosen.at(0).text, "loading tenant acme");
        QCOMPARE(chosen.at(1).text, "served 600");
    }

    void aTypedTimeIsElapsedOrByTheClock() {
        for (const char* text : {"125", "2:05", "14:32:05", "T14:32:05", "2026-09-14 14:32:05", "2026-09-14T12:32:05Z"})
            QVERIFY2(momentWithin(runOf(), text).time == 125s, text);
        QCOMPARE(momentWithin(runOf(), "14:32").time, 2min);
        // In a longer run, those figures fit as minutes and seconds.
        QCOMPARE(momentWithin(runOf(1h), "14:32").time, 14min + 32s);
        QCOMPARE(momentWithin(runOf(1h), "T14:32").time, 2min);
        VERIFY_CONTAINS(errorOf([] { momentWithin(runOf(), "15:00:00"); }), "outside the run");
    }

    void aMarkGoesToTheLastTimeThatTheClockSaidSo() {
        QCOMPARE(timeSince("14:29:30", kStart), 30s);
        QCOMPARE(timeSince("15:30", kStart), 23h);
        VERIFY_CONTAINS(errorOf([] { timeSince("2026-09-14T15:30", kStart); }), "has passed");
    }
};

TIDEMARK_SUITE(LogFilesTest);

} // namespace tidemark::test

#include "log_files_test.moc"
