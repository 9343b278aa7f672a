// The owners of a C or C++ heap are names that a person can find in the code.
#include "model/runtimes/native/named_fields.h"
#include "model/runtimes/runtime.h"
#include "tests/support/marked_lines.h"
#include "tests/support/stacks.h"

namespace tidemark::test {

class NativeOwnersTest : public QObject {
    Q_OBJECT

    // What owners.cpp keeps, without malloc's overhead.
    static constexpr double kOrders = 3'000'000;
    static constexpr double kAudit = 1'000'000;
    static constexpr double kSessions = 2'000'000;
    static constexpr double kWidgets = 1'000'000;

    static QString ofLastCensus(const QString& file, const QString& what, const QString& condition) {
        return querySql(file, "SELECT " + what +
                                  " FROM holdings WHERE time_s = (SELECT max(time_s) FROM holdings) AND " + condition)
            .trimmed();
    }

    static double bytesOf(const QString& file, const QString& owner) {
        return ofLastCensus(file, "sum(bytes)", "owner LIKE '" + owner + "'").toDouble();
    }

    /// Records the program until a census has seen all that it keeps.
    static QString recorded(const QString& program, const QString& mode) {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand(
            {"run", "-q", "--objects=0.2", "--read-only", "-o", file, "--", builtFile("tests/" + program), mode}));
        recorder.readLine();
        const auto censuses = [&] { return querySql(file, "SELECT count(DISTINCT time_s) FROM holdings").toInt(); };
        waitForRecording(file, 0.1);
        // The run file lags, and a census that is under way may have begun too early.
        const int enough = censuses() + 8;
        QTest::qVerify(QTest::qWaitFor([&] { return censuses() >= enough; }, kPatienceMs), "it is counted", "",
                       __FILE__, __LINE__);
        recorder.writeLine();
        recorder.finish();
        return file;
    }

    static void addBuilds() {
        QTest::addColumn<QString>("program");
        QTest::newRow("optimised") << "owners";
        QTest::newRow("unoptimised") << "owners_unoptimised";
    }

    static bool canUnwind() { return QSysInfo::currentCpuArchitecture() == "x86_64"; }

    /// The names that a walk gives, in a memory whose blocks are all 16 bytes.
    static QStringList namesFrom(const Layout& global, const std::map<Address, Address>& words) {
        native::FieldWalk walk(
            {.word = [&](Address address) { return words.contains(address) ? words.at(address) : 0; },
             .roomAt = [](Address address) { return address >= 0x1000 ? 16 : 0; },
             .classAt = [](Address) { return nullptr; }});
        walk.addGlobal("top", 0x100, global);
        walk.follow();
        QStringList names;
        for (const native::NamedField& field : walk.fields())
            names << QString::fromStdString(field.name);
        return names;
    }

    static Layout pointerTo(const Layout& target) {
        return {.kind = Layout::Pointer, .size = 8, .target = [&target] { return &target; }};
    }

private Q_SLOTS:
    void theFieldsOfGlobalsOwnTheirBlocksAndLines_data() { addBuilds(); }
    void theFieldsOfGlobalsOwnTheirBlocksAndLines() {
        QFETCH(QString, program);
        const QString file = recorded(program, "globals");
        VERIFY_NEAR(bytesOf(file, "store.orders"), kOrders, 0.1 * kOrders);
        VERIFY_NEAR(bytesOf(file, "store.audit"), kAudit, 0.1 * kAudit);
        VERIFY_NEAR(bytesOf(file, "Registry::sessions of service"), kSessions, 0.1 * kSessions);
        const auto linesOf = [&](const QString& owner) {
            return ofLastCensus(file, "DISTINCT line", "line IS NOT NULL AND owner = '" + owner + "'");
        };
        QCOMPARE(linesOf("store.orders"), markedLine("owners.cpp", "// ORDERS"));
        QCOMPARE(linesOf("store.audit"), markedLine("owners.cpp", "// AUDIT"));
    }

    void localsAreNamedWithTheirFunction_data() { addBuilds(); }
    void localsAreNamedWithTheirFunction() {
        QFETCH(QString, program);
        if (!canUnwind())
            QSKIP("Locals are read only on x86-64");
        for (const char* mode : {"locals", "spinning"}) {
            const QString file = recorded(program, mode);
            VERIFY_NEAR(bytesOf(file, "orders in keepInLocals()"), kOrders, 0.1 * kOrders);
            VERIFY_NEAR(bytesOf(file, "audit in keepInLocals()"), kAudit, 0.1 * kAudit);
        }
    }

    void whatThreadsShareIsNamedByItsClassAndField_data() { addBuilds(); }
    void whatThreadsShareIsNamedByItsClassAndField() {
        QFETCH(QString, program);
        if (!canUnwind())
            QSKIP("Locals are read only on x86-64");
        VERIFY_NEAR(bytesOf(recorded(program, "threads"), "Registry::sessions"), kSessions, 0.1 * kSessions);
    }

    void withoutDebugInformationAStructureGoesByItsClassOrItsMaker() {
        VERIFY_NEAR(bytesOf(recorded("owners_without_dwarf", "threads"), "structure %"), kSessions, 0.1 * kSessions);
        const QString file = recorded("owners_without_dwarf", "locals");
        VERIFY_NEAR(bytesOf(file, "structure made by addOrders %"), kOrders, 0.1 * kOrders);
        VERIFY_NEAR(bytesOf(file, "structure made by addAudit %"), kAudit, 0.1 * kAudit);
    }

    void aGlobalThatPointsToOneWidgetDoesNotOwnThemAll() {
        const QString file = recorded("owners", "tangle");
        QCOMPARE(bytesOf(file, "focused%"), 0);
        VERIFY_NEAR(bytesOf(file, "structure of Widget objects"), kWidgets, 0.1 * kWidgets);
    }

    void theWalkStopsAtTheFirstNodeOfAList() {
        Layout node{.kind = Layout::Record, .name = "Node", .size = 16};
        const Layout next = pointerTo(node);
        const Layout text{.size = 8};
        node.fields = {{"text", 0, &text}, {"next", 8, &next}};
        QCOMPARE(namesFrom(next, {{0x100, 0x1000}, {0x1008, 0x2000}}), QStringList{"top"});
    }

    void aPointerIsFollowedOnlyToABlockOfItsTypesSize() {
        const Layout table{.size = 8};
        Layout record{.kind = Layout::Record, .name = "App", .size = 16, .fields = {{"users", 8, &table}}};
        const Layout pointer = pointerTo(record);
        QCOMPARE(namesFrom(pointer, {{0x100, 0x1000}}), QStringList({"top", "top->users"}));
        record.size = 64;
        QCOMPARE(namesFrom(pointer, {{0x100, 0x1000}}), QStringList{"top"});
    }

    void anInterpreterIsKnownByItsProgramOrItsLibrary() {
        const auto languageOf = [](const char* program, const char* library = "") {
            const Interpreter* found = Target{.program = program, .mappings = {{.path = library}}}.interpreter();
            return found ? std::string(found->language) : "";
        };
        QCOMPARE(languageOf("/usr/sbin/php-fpm8.2"), "PHP");
        QCOMPARE(languageOf("/usr/bin/luajit-2.1.0"), "Lua");
        QCOMPARE(languageOf("/srv/app", "/usr/lib/libruby-3.1.so.3.1"), "Ruby");
        QCOMPARE(languageOf("/usr/bin/Renderer"), "");
        QCOMPARE(languageOf("/usr/bin/game", "/usr/lib/liblua5.4.so"), "");
    }
};

TIDEMARK_SUITE(NativeOwnersTest);

} // namespace tidemark::test

#include "native_owners_test.moc"
