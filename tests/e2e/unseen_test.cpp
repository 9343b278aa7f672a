// What is hard to see is seen, or else the run says how much is missing and why.
#include "tests/support/stacks.h"

#include <unistd.h>

namespace tidemark::test {

class UnseenTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void aBriefOrphanKeepsItsStacks() {
        const QString file = recordRun(awkward({"orphan"}), {"--stacks"});
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "keep"), 2 * kMiB);
    }

    void aChildWithoutTheAgentIsExplained_data() {
        QTest::addColumn<QStringList>("wrapper");
        QTest::addColumn<QString>("reason");
        QTest::newRow("env -i") << QStringList{"env", "-i"} << "cleared environment";
        QTest::newRow("unshare -n") << QStringList{"unshare", "-rn"} << "network namespace of its own";
    }
    void aChildWithoutTheAgentIsExplained() {
        QFETCH(QStringList, wrapper);
        QFETCH(QString, reason);
        if (runProgram(wrapper + QStringList{"/bin/true"}).status != 0)
            QSKIP("this machine allows no user namespaces");
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "-o", file, "--"}) + wrapper + scripted("touch=50 input"));
        QVERIFY(waitForNotSeen(file, reason));
        QVERIFY(waitForNotSeen(file, "Stacks do not explain 50."));
        recorder.finish();
        VERIFY_CONTAINS(notSeenIn(file), QRegularExpression("Stacks do not explain 50\\.\\d MiB"));
    }

    void fileCapabilitiesAreNamed() {
        if (geteuid() != 0)
            QSKIP("setcap needs root");
        const QString folder = openFolder();
        QFile::copy(builtFile("tests/plain"), folder + "/capable");
        QCOMPARE(runProgram({"/sbin/setcap", "cap_net_bind_service=ep", folder + "/capable"}).status, 0);
        const QString file = folder + "/run.tidemark";
        const Running recorder(
            asOrdinaryUser({installTo(folder), "run", "-o", file, "--", "sh", "-c", folder + "/capable; true"}));
        QVERIFY(waitForNotSeen(file, "it has file capabilities"));
    }

    void anUndumpableProcessIsNotCalledAnotherUsers() {
        const QString folder = openFolder();
        QFile::copy(builtFile("tests/awkward"), folder + "/awkward");
        const QString file = folder + "/run.tidemark";
        Running recorder(asOrdinaryUser(
            {installTo(folder), "run", "--objects", "-o", file, "--", folder + "/awkward", "undumpable"}));
        QVERIFY(waitForNotSeen(file, "has made itself undumpable"));
        recorder.finish();
        QVERIFY(!notSeenIn(file).contains("another user"));
    }

    void aPluginBoundDeeplyIsSeen() {
        const QString file = recordRun(awkward({"deep", builtFile("tests/plugins/libplugin.so")}), {"--stacks=exact"});
        QCOMPARE(totalIn(groupsIn(file), "from_plugin"), 8000);
    }

    void directMappingsAreSeenOrCalledUnexplained() {
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "-o", file, "--"}) + awkward({"maps"}));
        // An earlier reading may be from while the pages were being filled.
        QVERIFY(waitForNotSeen(file, "Stacks do not explain 40."));
        recorder.finish();
        QCOMPARE(totalIn(groupsIn(file), "mapsDirectly"), 10 * kMiB);
        const auto kinds = groupsIn(file, {"--at", "end"}, "kind");
        QCOMPARE(kinds.value(0)["name"], "Anonymous, not explained by stacks");
        VERIFY_NEAR(kinds.value(0)["bytes"].toDouble(), 40 * kMiB, kMiB);
    }

    void aProcessWhoseMainThreadHasExitedCanBeAttached() {
        Running target(awkward({"leader"}));
        QTRY_VERIFY_WITH_TIMEOUT(readFile("/proc/" + target.pidText() + "/stat").contains(") Z "), kPatienceMs);
        VERIFY_CONTAINS(runTidemark({"doctor", target.pidText()}).out, QRegularExpression("Stacks +yes"));
        const QString file = scratch("run.tidemark");
        Running recorder(attachTo(target, file));
        QVERIFY(waitForAgent(file));
        QCOMPARE(target.finish().status, 0);
        recorder.finish();
        QCOMPARE(totalIn(groupsIn(file, {"--allocated"}), "keep"), 2 * kMiB);
    }

    void forksInAPidNamespaceKeepTheirStacks() {
        const QStringList wrapper{"unshare", "-rpf"};
        if (runProgram(wrapper + QStringList{"true"}).status != 0)
            QSKIP("this machine allows no user namespaces");
        const QString file = scratch("run.tidemark");
        Running recorder(tidemarkCommand({"run", "-o", file, "--"}) + wrapper + scripted("[ touch=30 input ] wait"));
        QTRY_COMPARE_WITH_TIMEOUT(totalIn(groupsIn(file), "touch"), 30 * kMiB, kPatienceMs);
    }
};

TIDEMARK_SUITE(UnseenTest);

} // namespace tidemark::test

#include "unseen_test.moc"
