#include "model/record/sampling/watched_process.h"
#include "tests/support/programs.h"
#include "tests/support/testing.h"

namespace tidemark::test {

class WatchedProcessTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aReadingThatAStopDelayedIsNotGivenTheTimeOfItsTick() {
        Running target(scripted("touch=30 ready input release ready input"));
        target.readLine();
        Journal journal(nullptr); // It is never committed.
        const Proc proc;
        const ProcStat stat = proc.stat(target.pid()).value();
        WatchedProcess process(journal, proc, ProcessHandle::open(proc, stat).value(), stat, {.id = ProcessId(1)});
        QVERIFY(process.read({0s, 1}, WatchedProcess::Look::Thorough));
        target.writeLine();
        target.readLine();

        QVERIFY(process.read({.time = 100ms, .number = 2, .staleAt = Time::min()}, WatchedProcess::Look::Thorough));
        QVERIFY(process.rss() > 30 * kMiB);
        process.openGap();
        QVERIFY(process.read({.time = 2s, .number = 3, .staleAt = Time::min()}, WatchedProcess::Look::Thorough));
        QVERIFY(process.rss() < 30 * kMiB);
    }
};

TIDEMARK_SUITE(WatchedProcessTest);

} // namespace tidemark::test

#include "watched_process_test.moc"
