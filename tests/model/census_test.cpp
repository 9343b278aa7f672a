#include "model/runtimes/live_image.h"
#include "model/runtimes/python/census.h"
#include "model/runtimes/python/interpreter.h"
#include "model/system/memory_map.h"
#include "tests/support/pythons.h"
#include "tests/support/testing.h"

#include <QJsonArray>
#include <QJsonDocument>

namespace tidemark::test {

class CensusTest : public QObject {
    Q_OBJECT

    struct Sums {
        std::map<std::string, Bytes> bytes;
        std::map<std::string, std::int64_t> counts;
    };
    struct Counts {
        Sums types;
        Sums owners;
    };

    static Counts countsOf(Runtime& runtime) {
        CensusBudget budget;
        Counts counts;
        const HeapReading reading = runtime.census(Looking::ReadOnly, budget).value_or(HeapReading());
        for (const auto& [key, count] : reading.census.holdings) {
            for (const auto& [sums, name] : {std::pair(&counts.types, reading.names[key.type].name),
                                             std::pair(&counts.owners, reading.names[key.owner].name)}) {
                sums->bytes[name] += count.bytes;
                sums->counts[name] += count.objects;
            }
        }
        return counts;
    }
    static Counts censusOf(int pid) { return countsOf(*python::open(liveTarget(pid))); }

private Q_SLOTS:
    void layoutsMatchTheHeaders_data() { addPythonRows(); }
    void layoutsMatchTheHeaders() {
        FETCH_PYTHON();
        const QStringList facts =
            runProgram(
                {python, "-c", "import sys, sysconfig; print(sys.version_info[1], sysconfig.get_path('include'))"})
                .out.trimmed()
                .split(' ');
        const QString program = scratch("layout");
        const Outcome compiled = runProgram({"cc", "-I" + facts[1], "-I" + facts[1] + "/internal", "-o", program,
                                             sourceFile("tests/targets/python_layout.c")});
        QVERIFY2(compiled.status == 0, qPrintable(compiled.err));
        QMap<QString, uint> said;
        for (const QString& line : runProgram({program}).out.split('\n', Qt::SkipEmptyParts))
            said[line.section(' ', 0, 0)] = line.section(' ', 1).toUInt();
        const python::Layout layout = python::layoutOf(facts[0].toUInt());
        QMap<QString, uint> table;
#define TIDEMARK_ROW(name, ...) table[#name] = layout.name;
        TIDEMARK_PYTHON_LAYOUTS(TIDEMARK_ROW)
        for (const QString& row : table.keys())
            QVERIFY2(table[row] == said[row], qPrintable(row));
    }

    void countsAndSizesAreThoseOfGetsizeof_data() { addPythonRows(); }
    void countsAndSizesAreThoseOfGetsizeof() {
        FETCH_PYTHON();
        Running target(objects(python, "known"));
        QCOMPARE(target.readLine(), "ready");
        Sums before = censusOf(target.pid()).types;
        target.writeLine();
        const QJsonObject added = QJsonDocument::fromJson(target.readLine().toUtf8()).object();
        Sums after = censusOf(target.pid()).types;
        QCOMPARE(added.size(), 19);
        for (const QString& name : added.keys()) {
            const std::string type = name.toStdString();
            const double count = double(after.counts[type] - before.counts[type]);
            const double bytes = double(after.bytes[type] - before.bytes[type]);
            // Reporting makes a few objects of the built-in types too.
            QVERIFY2(std::abs(count - added[name][0].toDouble()) <= (name[0].isUpper() ? 0 : 70) &&
                         std::abs(bytes / added[name][1].toDouble() - 1) < 0.02,
                     qPrintable(QString("%1: %2 objects, %3 bytes, not %4")
                                    .arg(name)
                                    .arg(count)
                                    .arg(bytes)
                                    .arg(added[name][1].toDouble())));
        }
    }

    void aStaticObjectIsNotTakenForDeadMemory() {
        Running target(objects("/usr/bin/python3", "static_code"));
        const int ofFunctions = target.readLine().toInt();
        QVERIFY(ofFunctions > 0);
        VERIFY_NEAR(censusOf(target.pid()).types.counts["code"], ofFunctions, 20); // Running modules have some too.
    }

    void ownersHaveTheProgrammersNames_data() { addPythonRows(); }
    void ownersHaveTheProgrammersNames() {
        FETCH_PYTHON();
        Running target(objects(python, "owners"));
        QCOMPARE(target.readLine(), "ready");
        auto owners = censusOf(target.pid()).owners;
        VERIFY_NEAR(owners.bytes["objects.scheduler.config.left"], 3000 * 1033, 300'000);
        VERIFY_NEAR(owners.bytes["objects.Registry.items"], 4 * kMiB, 1000);
        VERIFY_NEAR(owners.bytes["objects.one"], 6 * kMiB, 1000);
        QVERIFY(!owners.bytes.contains("objects.first"));
        VERIFY_NEAR(owners.bytes["objects.first together with objects.second"], 5 * kMiB, 1000);
        QCOMPARE(owners.counts["objects.chain"] + owners.counts["objects.chain.left"], 100'000);
        const bool qualified = python::findInterpreter(liveTarget(target.pid())).identity.minor() > 10;
        VERIFY_NEAR(owners.bytes[qualified ? "objects.owners.<locals>.work().buffer" : "objects.work().buffer"],
                    7 * kMiB, 100);
    }

    void theProgramsNamesComeBeforeTheStandardLibrarys_data() { addPythonRows(); }
    void theProgramsNamesComeBeforeTheStandardLibrarys() {
        FETCH_PYTHON();
        Running target(objects(python, "tasks"));
        QCOMPARE(target.readLine(), "ready");
        auto owners = censusOf(target.pid()).owners;
        VERIFY_NEAR(owners.bytes["objects.tasks().worker.done"], 2 * kMiB, 1000);
        VERIFY_NEAR(owners.bytes["objects.serve().server.sessions"], 3 * kMiB, 1000);
        QCOMPARE(owners.counts["objects.session().backlog"], 500);
        VERIFY_NEAR(owners.bytes["objects.jobs"], 20 * kMiB, 5000);
        QVERIFY(owners.bytes["objects.text"] >= 8 * kMiB && owners.bytes["objects.text"] < 11 * kMiB);
        VERIFY_NEAR(owners.bytes["objects.sought"], 4 * kMiB, 1000);
    }

    void aForkedWorkersPrivateMemoryStaysAsItWas_data() { addPythonRows(); }
    void aForkedWorkersPrivateMemoryStaysAsItWas() {
        FETCH_PYTHON();
        Running target(objects(python, "forks"));
        const int worker = target.readLine().toInt();
        const auto memory = [&] { return parseMemoryMap(Proc().read(worker, "smaps"))->totals; };
        QTRY_VERIFY_WITH_TIMEOUT(Proc().read(worker, "syscall").starts_with("0 "),
                                 kPatienceMs); // Waiting for its line.
        const ProcRollup before = memory();
        QCOMPARE(censusOf(worker).types.counts["Task"], 200'000);
        // The machine may reclaim file pages at any moment, and other tests map and unmap the same libraries.
        QVERIFY(memory().rss <= before.rss + 128 * kKiB);
        QVERIFY(memory().uss <= before.uss + 256 * kKiB);
    }

    void aDictThatIsBeingResizedKeepsItsItems() {
        Running target(QStringList{"env", "MALLOC_MMAP_THRESHOLD_=65536"} + objects("/usr/bin/python3", "resizes"));
        QCOMPARE(target.readLine(), "ready");
        const auto runtime = python::open(liveTarget(target.pid()));
        int kept = 0;
        for (int round = 0; round < 40; ++round) {
            Counts census = countsOf(*runtime);
            kept += census.owners.bytes["objects.pool.done"] >= 20'000'000;
            QVERIFY(round == 0 || census.owners.bytes[owners::kHeldByC.name] < 10'000'000);
        }
        QVERIFY2(kept >= 38, qPrintable(QString::number(
                                 kept))); // A target that is descheduled in mid-move can outlast the retries.
    }

    void deadMemoryThatLooksLikeAnIntIsNotCounted() {
        // Debian's Python is linked to a fixed address, so that of None is a plausible count.
        Running target({"/usr/bin/python3", "-c",
                        "import ctypes, os, sys\n"
                        "dead = (ctypes.c_uint64 * 2_000_000)(id(None), id(int), 3_000_000 << (3 if sys.version_info "
                        ">= (3, 12) else 0))\n"
                        "class Holder: __slots__ = ['stale']\n"
                        "holder = Holder()\n"
                        "ctypes.c_uint64.from_address(id(holder) + 16).value = ctypes.addressof(dead)\n"
                        "print(id(None) < 1 << 31, flush=True); sys.stdin.read(); os._exit(0)"});
        if (target.readLine() != "True")
            QSKIP("This Python is position-independent");
        QVERIFY(censusOf(target.pid()).types.bytes["int"] < kMiB);
    }

    void aProgramThatChurnsGivesSoundFigures_data() { addPythonRows(); }
    void aProgramThatChurnsGivesSoundFigures() {
        FETCH_PYTHON();
        Running target(objects(python, "churns"));
        QCOMPARE(target.readLine(), "ready");
        const int rounds = qEnvironmentVariableIsSet("TIDEMARK_SOAK") ? 500 : 20;
        for (int round = 0; round < rounds; ++round) {
            Bytes total = 0;
            const Counts census = censusOf(target.pid());
            for (const auto& [type, bytes] : census.types.bytes)
                total += bytes;
            QVERIFY2((total > 4 * kMiB || census.types.bytes.empty()) && total < 60 * kMiB,
                     qPrintable(QString::number(total)));
        }
        QVERIFY(target.alive());
    }
};

TIDEMARK_SUITE(CensusTest);

} // namespace tidemark::test

#include "census_test.moc"
