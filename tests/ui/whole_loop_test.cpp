#include "model/store/run_file.h"
#include "tests/support/marked_lines.h"
#include "tests/ui/driver.h"
#include "ui/state/qt_text.h"

#include <QClipboard>
#include <QDir>
#include <QInputDialog>
#include <QSettings>

namespace tidemark::test {

class WholeLoopTest : public QObject {
    Q_OBJECT

    static QString ownRun(const QString& name, const QString& trace) {
        QDir().mkpath(recordingsFolder());
        const QString file = recordingsFolder() + "/" + name + ".tidemark";
        runTidemark({"import", sourceFile("tests/data/traces/" + trace + ".dat"), "-o", file});
        return file;
    }

private Q_SLOTS:
    void fromALeakToItsConfirmedFix() {
        const QString fix = scratch("the fix");
        Driver user;
        user.type("command", QString("sh -c 'test $TOKEN = s3cret$0 && exec /usr/bin/python3 %1 \"%2\"' 42")
                                 .arg(sourceFile("tests/targets/shop.py"), fix));
        user.click("launchOptions");
        user.type("environment", "TOKEN=s3cret42");
        user.click("launch");
        user.find<Timeline>();
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);
        const QString before = user.window.session()->path();

        // With no click: the verdict, the holder as a band, and the guilty line.
        const QString holder = "shop.TRAIL[\"tenants\"][\"acme\"]";
        QTRY_COMPARE_WITH_TIMEOUT(user.badge(), "Growing", kPatienceMs);
        VERIFY_CONTAINS(user.sentence(), markedLine("shop.py"));
        QTRY_VERIFY_WITH_TIMEOUT(user.page().remove(' ').startsWith(holder) && user.page().contains("# KEPT"),
                                 kPatienceMs);
        QVERIFY(user.scene().zero);
        QCOMPARE(user.scene().bands.at(0).name, holder);
        QCOMPARE(KeyedTree::keyOf(user.find<KeyedTree>("Groups").currentItem()), holder);
        user.follow("Copy stack");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "record " + markedLine("shop.py"));

        // With one: the fix. The program gets that far only if it was given the variable again.
        QVERIFY(QFile(fix).open(QIODevice::WriteOnly));
        QCOMPARE(user.find<QPushButton>("next").text(), "Run again and compare");
        user.click("next");
        user.find<Timeline>("timeline B");
        QVERIFY2(user.badge().contains(QRegularExpression(R"(^Checking, 0:\d\d of about 0:\d\d$)")),
                 qPrintable(user.badge()));
        QTRY_COMPARE_WITH_TIMEOUT(user.badge(), "Fixed", kPatienceMs);
        QTRY_VERIFY_WITH_TIMEOUT(user.window.findChild<QLabel*>("recording")->text().isEmpty(), kPatienceMs);
        QVERIFY(!readFile(before).contains("s3cret42"));
        user.trigger("swap");
        QTRY_COMPARE_WITH_TIMEOUT(user.badge(), "Regressed", kPatienceMs);
    }

    void aCommandFromElsewhereIsConfirmedFirst() {
        const QString touched = scratch("touched");
        const QString copy = scratch("copy.tidemark");
        QVERIFY(QFile::copy(recordRun({"touch", touched}), copy) && QFile::remove(touched));
        Driver user;
        user.open(copy);
        user.trigger("runAgain");
        VERIFY_CONTAINS(user.find<QMessageBox>().text(), "touch " + touched);
        QVERIFY(!QFile::exists(touched));
        user.answer("Run it");
        QTRY_VERIFY_WITH_TIMEOUT(QFile::exists(touched), kPatienceMs);
        user.find<Timeline>("timeline B");
    }

    void aMaskedCommandAsksForItsSecretOnce() {
        const QString heard = scratch("heard");
        const QString script = writeFile("tell.sh", "echo \"$2\" >>" + heard.toUtf8() + "\n");
        Driver user;
        user.open(recordRun({"sh", script, "--password", "first one"}));
        user.trigger("runAgain");
        QVERIFY(!user.find<QPushButton>("runWithSecrets").isEnabled());
        user.type("MASKED-1", "second 'one'");
        user.click("runWithSecrets");
        user.find<Timeline>("timeline B");
        QTRY_COMPARE_WITH_TIMEOUT(readFile(heard), "first one\nsecond 'one'\n", kPatienceMs);
    }

    void theWindowKeepsASecretOnlyInMemoryAndShowsTheRealSource() {
        const QString program = writeFile("sessions.py", readFile(sourceFile("tests/targets/harm/sessions.py")));
        Driver user;
        user.type("command", "/usr/bin/python3 " + program + " --password=typed-here");
        user.click("launch");
        user.find<Timeline>();
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete && user.page().contains("opensesame"), kPatienceMs);
        const QString file = user.window.session()->path();
        QVERIFY(!readFile(file).contains("opensesame") && !readFile(file).contains("typed-here"));
        VERIFY_CONTAINS(QSettings().value("launch/command").toString(), "--password=MASKED-1");
        user.trigger("runAgain");
        user.find<Timeline>("timeline B"); // With no question.
        QTRY_VERIFY_WITH_TIMEOUT(user.window.findChild<QLabel*>("recording")->text().isEmpty(), kPatienceMs);

        runProgram({"sed", "-i", "s/opensesame/newer/", program});
        Driver later;
        later.open(file);
        QTRY_VERIFY_WITH_TIMEOUT(later.page().contains("password = \"MASKED\""), kPatienceMs);
    }

    void theOlderRunIsBefore() {
        const QString older = recordRun(scripted("touch=10"));
        const QString newer = recordRun(scripted("touch=20"));
        Driver user;
        user.window.compareWith({newer, older});
        QCOMPARE(user.find<CompareView>().session().choices().sides.at(0).path, older.toStdString());
    }

    void runsAreListedSearchedRenamedAndTrashed() {
        const QString leaky = ownRun("listed-leak", "node_leak_under_sawtooth");
        ownRun("listed-calm", "idle_flat");
        Driver user;
        user.window.findChild<QAction*>("showRuns")->setChecked(true);
        auto& runs = user.find<RunList>();
        const auto firstRun = [&] { return runs.count() == 2 ? runs.item(1)->text() : QString(); };
        user.type("searchRuns", "listed-le");
        QTRY_VERIFY_WITH_TIMEOUT(firstRun().contains("Growing"), kPatienceMs);
        runs.setCurrentRow(1);
        QTest::keyClick(&runs, Qt::Key_Return);
        QCOMPARE(user.window.session()->path(), leaky);

        user.trigger("renameRun");
        user.find<QInputDialog>().setTextValue("<b>listed-lemon");
        user.find<QInputDialog>().accept();
        QTRY_VERIFY_WITH_TIMEOUT(firstRun().startsWith("<b>listed-lemon, Growing"), kPatienceMs);
        QTRY_COMPARE_WITH_TIMEOUT(user.find<QLabel>("title").text(), "<b>listed-lemon", kPatienceMs);

        for (const QString name : {"listed-leek", "<b>listed-lemon"}) {
            user.trigger("renameRun");
            user.find<QInputDialog>().setTextValue(name);
            user.find<QInputDialog>().accept();
            QTRY_COMPARE_WITH_TIMEOUT(user.find<QLabel>("title").text(), name, kPatienceMs);
        }

        user.trigger("trashRun");
        QTRY_COMPARE_WITH_TIMEOUT(runs.count(), 0, kPatienceMs);
        QVERIFY(!QFile::exists(leaky) && !user.window.session());
    }

    void escapeInADropDownKeepsTheSelectionAndPicturesLeaveItOut() {
        Driver user;
        user.open(sourceFile("tests/data/traces/flat_then_step.dat"));
        const auto picture = [&] { return imageOf(user.find<RunView>().pictures().front().second, {}); };
        const QImage plain = picture();
        user.drag(user.at(40s), user.at(70s));
        QCOMPARE(picture(), plain);

        auto& choice = user.find<QComboBox>("Sensitivity");
        choice.showPopup();
        QTest::keyClick(choice.view(), Qt::Key_Escape);
        QVERIFY(user.window.session()->view().viewport().selection);
        QTest::keyClick(&user.find<Timeline>(), Qt::Key_Escape);
        QVERIFY(!user.window.session()->view().viewport().selection);
    }

    void namesakesAreToldApartAndAThirdJoinsWithCtrl() {
        QDir().mkpath(recordingsFolder());
        for (const int minute : {2, 31, 45}) {
            const QString file =
                ownRun(QString("twin-20270101-14%1").arg(minute * 100, 4, 10, QChar('0')), "idle_flat");
            renameRun(pathOf(file), "twin");
            QFile written(file);
            QVERIFY(
                written.open(QIODevice::ReadWrite) &&
                written.setFileTime(QDateTime(QDate::currentDate(), QTime(0, minute)), QFile::FileModificationTime));
        }
        Driver user;
        user.window.findChild<QAction*>("showRuns")->setChecked(true);
        user.type("searchRuns", "twin");
        auto& runs = user.find<RunList>();
        const auto names = [&] {
            QStringList shown;
            for (int row = 1; row < runs.count(); ++row)
                shown << runs.item(row)->text().section(',', 0, 0);
            return shown;
        };
        QTRY_COMPARE_WITH_TIMEOUT(names(), (QStringList{"twin 00:45", "twin 00:31", "twin 00:02"}), kPatienceMs);
        for (const int row : {1, 2, 3})
            QTest::mouseClick(runs.viewport(), Qt::LeftButton, row > 1 ? Qt::ControlModifier : Qt::NoModifier,
                              runs.visualItemRect(runs.item(row)).center());
        QTRY_COMPARE_WITH_TIMEOUT(user.find<Timeline>("timeline A").frame().scene->curves.size(), 3, kPatienceMs);
    }

    void runningAgainAsksAboutARunningCopyAndKeepsLateStacks() {
        if (runTidemark({"doctor"}).out.contains("Yama"))
            QSKIP("Yama forbids attaching");
        const QString end = scratch("end");
        const QString program =
            writeFile("waits.py", "import os, sys, time\nfor _ in range(6000):\n    time.sleep(0.01)\n"
                                  "    if os.path.exists(sys.argv[1]):\n        break\n");
        Driver user;
        user.window.record({.name = "waits", .command = {"/usr/bin/python3", pathOf(program), pathOf(end)}});
        user.find<Timeline>();
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.duration > 500ms, kPatienceMs);
        user.trigger("startStacks");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().has(Metric::Heap), kPatienceMs);
        user.trigger("stop");
        QTRY_VERIFY_WITH_TIMEOUT(user.run().info.complete, kPatienceMs);

        user.trigger("runAgain");
        VERIFY_CONTAINS(user.find<QMessageBox>().text(),
                        QString("already running, as PID %1").arg(*user.run().processes.at(0).pid));
        const int old = *user.run().processes.at(0).pid;
        user.answer("End it and run again");
        const CompareSession& session = user.find<CompareView>().session();
        QTRY_VERIFY_WITH_TIMEOUT(session.compared().comparison->b.run->has(Metric::Heap), kPatienceMs);
        QVERIFY(readFile(QString("/proc/%1/cmdline").arg(old)).isEmpty());
        QVERIFY(QFile(end).open(QIODevice::WriteOnly));
        QTRY_VERIFY_WITH_TIMEOUT(session.livePaths().isEmpty(), kPatienceMs);
    }
};

TIDEMARK_SUITE(WholeLoopTest);

} // namespace tidemark::test

#include "whole_loop_test.moc"
