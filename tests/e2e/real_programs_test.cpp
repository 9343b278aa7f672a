#include "tests/support/stacks.h"

#include <QStandardPaths>

namespace tidemark::test {

class RealProgramsTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void theyBehaveTheSameWithTheAgent_data() {
        QTest::addColumn<QStringList>("command");
        QTest::addColumn<bool>("hooked");
        const QString source =
            writeFile("a.cpp", "#include <map>\nint f() { return std::map<int, int>{{1, 2}}.size(); }\n");
        const QString java = writeFile(
            "A.java",
            "class A { public static void main(String[] a) { System.out.println(new byte[1 << 24].length); } }");
        const QString redis = "redis-server --port 0 --unixsocket \"$0\" --save '' >/dev/null & until redis-cli -s "
                              "\"$0\" ping >/dev/null 2>&1; do sleep 0.1; done; "
                              "redis-cli -s \"$0\" setrange key 5000000 x; redis-cli -s \"$0\" shutdown; wait $!";
        QTest::newRow("bash") << QStringList{"bash", "-c",
                                             "for i in {1..30}; do x=$(echo $i | tr 1 2); echo $x; done; exit 4"}
                              << true;
        QTest::newRow("python3")
            << QStringList{"/usr/bin/python3", "-c",
                           "import json, multiprocessing, subprocess; subprocess.run(['echo', 'a']); "
                           "print(multiprocessing.Pool(2).map(json.dumps, range(9)))"}
            << true;
        QTest::newRow("node") << QStringList{"node", "-e",
                                             "let a = []; for (let i = 0; i < 1e6; i++) a.push({i}); "
                                             "console.log(a.length, require('child_process').execSync('echo b') + '')"}
                              << true;
        QTest::newRow("java") << QStringList{"java", java} << true;
        QTest::newRow("redis-server") << QStringList{"sh", "-c", redis, scratch("socket")} << true;
        QTest::newRow("g++") << QStringList{"g++", "-O1", "-S", "-o", "-", source} << true;
        QTest::newRow("julia") << QStringList{builtFile("julia/bin/julia"), "--startup-file=no", "-e",
                                              "println(sum(ones(10^7))); GC.gc(); run(`echo c`)"}
                               << true;
        QTest::newRow("static") << QStringList{builtFile("tests/hello_static")} << false;
        QTest::newRow("ASan") << QStringList{builtFile("tests/hello_asan")} << false;
        QTest::newRow("ASan as a child") << QStringList{"sh", "-c",
                                                        "ASAN_OPTIONS=verify_asan_link_order=1 \"$0\"; echo $?",
                                                        builtFile("tests/hello_asan")}
                                         << true;
    }
    void theyBehaveTheSameWithTheAgent() {
        QFETCH(QStringList, command);
        QFETCH(bool, hooked);
        if (QStandardPaths::findExecutable(command.first()).isEmpty())
            QSKIP("it is not installed");
        const Outcome alone = runProgram(command);
        QVERIFY2(!alone.out.isEmpty(), qPrintable(alone.err));
        for (const QString mode : {"--stacks", "--stacks=exact"}) {
            const QString file = scratch("run.tidemark");
            const Outcome recorded = runProgram(tidemarkCommand({"run", "-q", mode, "-o", file, "--"}) + command);
            QCOMPARE(recorded.err, alone.err);
            QCOMPARE(recorded.out, alone.out);
            QCOMPARE(recorded.status, alone.status);
            QCOMPARE(notSeenIn(file).contains("No stacks for"), !hooked);
            QVERIFY(!notSeenIn(file).contains("overwrote"));
            if (mode == "--stacks=exact")
                QCOMPARE(groupsIn(file, {}).isEmpty(), !hooked);
        }
    }
};

TIDEMARK_SUITE(RealProgramsTest);

} // namespace tidemark::test

#include "real_programs_test.moc"
