#include "tests/support/censuses.h"
#include "tests/support/marked_lines.h"

namespace tidemark::test {

class NodeTest : public QObject {
    Q_OBJECT

    static void addVersions() {
        QTest::addColumn<QString>("node");
        QTest::newRow("the system's") << "node";
        for (const char* version : {"18", "22", "24", "26"})
            if (const QString node = builtFile(QString("nodes/%1/bin/node").arg(version)); QFile::exists(node))
                QTest::newRow(version) << node;
    }

    static bool mayAttach() { return !runTidemark({"doctor"}).out.contains("Yama"); }

    /// The owners of a type at the last census, as "owner count" on a line each.
    static QString ownersOf(const QString& file, const QString& type) {
        return querySql(file, "SELECT owner || ' ' || sum(count) FROM holdings WHERE type = '" + type +
                                  "' AND time_s = (SELECT max(time_s) FROM holdings) GROUP BY owner ORDER BY owner");
    }

    static double figureOf(const QString& file, const QString& name) {
        return querySql(file, "SELECT max(value) FROM points WHERE dimension = 'runtime' AND name = '" + name + "'")
            .toDouble();
    }

private Q_SLOTS:
    void eachWayOfHoldingHasItsOwner_data() { addVersions(); }
    void eachWayOfHoldingHasItsOwner() {
        if (!mayAttach())
            QSKIP("Yama forbids attaching");
        QFETCH(QString, node);
        const QString file = censusOf({node, "--max-old-space-size=700", runtimeSource("holders.js")});
        const std::pair<QString, QString> kOwners[] = {
            {"InArray", "holders.list 1100"},
            {"InMap", "holders.sessions 1200"},
            {"InField", "holders.server.#hidden 300\nholders.server.state.jobs 1300"},
            {"InClosure", "holders.lookUp.<closure>.entries 1400"},
            {"InListener", "holders.bus._events.tick 1500"},
            {"InPromise", "holders.never 1600"},
            {"InTable", "holders.byName 1700"},
            {"InTimer", "timers that call poll 400"},
            {"InGlobal", "globalThis.registry 1800"},
            {"InLocal", "locals of main 2100"},
            {"Private", "holders.keys 1900"},
            {"InEntry", "holders.notes.get(holders.lookUp) 800"},
            {"InTarget", "holders.target[kEvents][\"abort\"] 900"},
            {"Held", "holders.finalizer 500"},
            {"OnlyWeak", ""},
        };
        for (const auto& [type, owners] : kOwners)
            QCOMPARE(ownersOf(file, type), owners);
        VERIFY_NEAR(groupNamed(file, "owner", "holders.chunks")["bytes"].toDouble(), 20 * 500'000.0, 10'000);

        const auto fillOf = [&](const QString& owner) {
            return querySql(file,
                            "SELECT DISTINCT length || '/' || ifnull(capacity, '') FROM containers WHERE owner = '" +
                                owner + "'");
        };
        QCOMPARE(fillOf("holders.sessions"), "1200/");
        QCOMPARE(fillOf("holders.never"), "1600/");
        QCOMPARE(fillOf("holders.byName"), "1700/");
        QCOMPARE(fillOf("timers that call poll"), "400/");
        QCOMPARE(fillOf("holders.recent"), "700/2000");
        QCOMPARE(figureOf(file, "limit"), 700.0 * kMiB);
        QVERIFY(figureOf(file, "resident") >= figureOf(file, "live"));
        QVERIFY(!readFile(file).contains("secret-key"));
    }

    void aModuleOfEcmascriptHasItsExportsAndItsVariables_data() { addVersions(); }
    void aModuleOfEcmascriptHasItsExportsAndItsVariables() {
        if (!mayAttach())
            QSKIP("Yama forbids attaching");
        QFETCH(QString, node);
        // With so many variables, V8 keeps their names in a hash table.
        QStringList fillers;
        for (int i = 0; i < 100; ++i)
            fillers << QString("filler%1").arg(i);
        const QString script =
            QString("class Row {} class Ünï {}\nexport const rows = Array.from({length: 3000}, () => new Row());\n"
                    "let %1;\nlet größe = Array.from({length: 4000}, () => new Ünï());\n"
                    "setInterval(() => [%1, größe], 1e6); console.log('ready');\n")
                .arg(fillers.join(", "));
        const QString file = censusOf({node, writeFile("store.mjs", script.toUtf8())});
        VERIFY_CONTAINS(ownersOf(file, "Row"), "store.rows 3000");
        VERIFY_CONTAINS(ownersOf(file, "Ünï"), "store.größe 4000");
    }

    void aHeapThatIsCollectedAllTheTimeKeepsItsCounts() {
        if (!mayAttach())
            QSKIP("Yama forbids attaching");
        const QString file = censusOf({"node", runtimeSource("churn.js")}, {"--objects=0.1"});
        QCOMPARE(ownersOf(file, "Settled"), "churn.settled 100000");
        // Its entries are replaced while they are read.
        VERIFY_NEAR(groupNamed(file, "type", "Cached")["count"].toDouble(), 100'000, 25'000);
    }

    void aLaunchGivesTheOwnerWithItsLineAndItsFixIsSeen() {
        const QStringList command{"node", runtimeSource("orders.js")};
        const QString fixed = scratch("fixed.tidemark");
        Running healthy(tidemarkCommand({"run", "-o", fixed, "--"}) + command + QStringList{"fixed"});
        const QString file = recordRun(command, {});
        QCOMPARE(healthy.finish().status, 0);

        const QJsonObject verdict = reportOf(file)["verdict"].toObject();
        QVERIFY2(verdict["state"] == "growing" && verdict["judged_on"] == "live_heap",
                 qPrintable(verdict["summary"].toString()));
        const double rate = 1000 * 20'000.0 / querySql(file, "SELECT max(time_s) FROM samples").toDouble();
        VERIFY_NEAR(verdict["bytes_per_s"].toDouble(), rate, 0.35 * rate);
        const QJsonObject cause = verdict["causes"][0].toObject();
        QCOMPARE(cause["name"], "orders.history");
        VERIFY_CONTAINS(cause["line"].toString(), markedLine("runtimes/orders.js"));
        VERIFY_CONTAINS(notSeenIn(file), "only the line at which a function begins");
        QCOMPARE(runTidemark({"compare", file, fixed, "--json"}).json()["outcome"], "fixed");
    }

    void childrenAndWorkersHaveOwnersAndLinesToo_data() { addVersions(); }
    void childrenAndWorkersHaveOwnersAndLinesToo() {
        QFETCH(QString, node);
        const QString keeper = writeFile("keeper.js", "const buffers = [], arrays = [];\nfunction keep() {\n"
                                                      "  buffers.push(Buffer.alloc(1 << 18, 1));\n"
                                                      "  arrays.push(new Array(1 << 15).fill(0));\n"
                                                      "  setTimeout(buffers.length < 40 ? keep : () => {}, "
                                                      "buffers.length < 40 ? 10 : 2500);\n}\nkeep();\n");
        for (const char* start : {"child_process.fork(process.argv[1], {execArgv: []})",
                                  "new worker_threads.Worker(process.argv[1], {execArgv: []})"}) {
            const QString file = recordRun({"sh", "-c", R"("$0" -e "$1" "$2")", node, start, keeper}, {});
            const auto most = [&](const QString& owner, const QString& line) {
                return querySql(file, "SELECT max(bytes) FROM holdings WHERE owner LIKE '%keeper." + owner +
                                          "' AND line LIKE '%keeper.js:" + line + "'")
                    .toDouble();
            };
            QVERIFY2(most("buffers", "3") > 4e6, start);
            QVERIFY2(most("arrays", "2") > 4e6, start);
        }
    }

    void theLimitIsThatOfTheFullestThread() {
        if (!mayAttach())
            QSKIP("Yama forbids attaching");
        const QString file = censusOf(
            {"node", "-e",
             "const start = (megabytes, code) => new worker_threads.Worker(code + '; setInterval(() => {}, 1e6)',"
             "  {eval: true, resourceLimits: {maxOldGenerationSizeMb: megabytes}});"
             "start(500, '0'); start(96, 'globalThis.kept = new Array(4e6).fill(0); console.log(1)');"});
        QCOMPARE(figureOf(file, "limit"), 96.0 * kMiB);
        VERIFY_NEAR(groupNamed(file, "owner", "globalThis.kept")["bytes"].toDouble(), 32e6, 1e4);
    }

    void buffersThatAwaitACollectionAreNoMemoryOutsideTheHeap() {
        if (!mayAttach())
            QSKIP("Yama forbids attaching");
        const auto outsideWith = [](int megabytes) {
            const QString file = censusOf(
                {"node", "-e",
                 QString("Buffer.alloc(%1 << 20, 1); setInterval(() => {}, 1e6); console.log(1)").arg(megabytes)},
                {"--objects=0.4"});
            return querySql(file, "SELECT min(value) FROM points WHERE name = 'outside'").toDouble();
        };
        VERIFY_NEAR(outsideWith(24), outsideWith(0), 8.0 * kMiB);
    }

    void theProgramCannotSeeThatItsBuffersAreSampled() {
        const QString script = "const all = Array.from({length: 20}, () => Buffer.alloc(1 << 20).buffer);"
                               "console.log(all.flatMap(Reflect.ownKeys).length, process.env.NODE_OPTIONS)";
        const Outcome outcome = runTidemark({"run", "-q", "-o", scratch("run.tidemark"), "--", "node", "-e", script});
        QCOMPARE(outcome.out, "0 undefined\n");
        QCOMPARE(outcome.err, "");
    }

    void readOnlyLoadsNoScript() {
        const auto scriptsWith = [](const QStringList& options) {
            return runTidemark(QStringList{"run", "-q", "-o", scratch("run.tidemark")} + options +
                               QStringList{"--", "node", "-p", "Object.keys(require.cache).length > 0"})
                .out;
        };
        QCOMPARE(scriptsWith({}), "true\n");
        QCOMPARE(scriptsWith({"--read-only"}), "false\n");
        QCOMPARE(scriptsWith({"--no-objects"}), "false\n");
    }

    void nodeStartsAsAUserWhoCannotReadOurScript() {
        if (asOrdinaryUser({}).isEmpty())
            QSKIP("Only root can change its user");
        const QString closed = scratch("closed");
        runProgram({"mkdir", "-m", "700", closed});
        const QString tidemark = installTo(closed);
        const QString dropsItself = "process.setuid(65534); new worker_threads.Worker('console.log(42)', {eval: true})";
        for (const char* stacks : {"--stacks", "--no-stacks"}) {
            for (const QStringList& command :
                 {asOrdinaryUser({"node", "-p", "42"}), QStringList{"node", "-e", dropsItself}}) {
                const Outcome outcome = runProgram(QStringList{"env", "-C", "/", tidemark, "run", "-q", "--objects",
                                                               stacks, "-o", scratch("run.tidemark"), "--"} +
                                                   command);
                QCOMPARE(outcome.err, "");
                QCOMPARE(outcome.out, "42\n");
            }
        }
    }
};

TIDEMARK_SUITE(NodeTest);

} // namespace tidemark::test

#include "node_test.moc"
