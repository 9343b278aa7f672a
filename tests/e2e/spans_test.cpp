// Which test, cell or request kept the memory.
#include "tests/support/marked_lines.h"
#include "tests/support/stacks.h"

namespace tidemark::test {

class SpansTest : public QObject {
    Q_OBJECT

    static QStringList pytest(const QStringList& options = {}) {
        return QStringList{"/usr/bin/python3",
                           "-B",
                           "-m",
                           "pytest",
                           "-q",
                           "-p",
                           "no:cacheprovider",
                           "--rootdir",
                           sourceFile("tests/targets"),
                           sourceFile("tests/targets/suite.py")} +
               options;
    }
    static QStringList serving(const QString& how) {
        return {"env", "PYTHONPATH=" + sourceFile("resources/helpers"), "/usr/bin/python3",
                "-B",  sourceFile("tests/targets/serving.py"),          how};
    }
    static QMap<QString, QJsonObject> spansIn(const QString& file) {
        QMap<QString, QJsonObject> spans;
        for (const QJsonObject& span : groupsIn(file, {}, "span"))
            spans[span["name"].toString()] = span;
        return spans;
    }

private Q_SLOTS:
    void theTestsThatLeakAreNamedAndTheSuiteRunsAsItDoesAlone_data() {
        QTest::addColumn<QStringList>("options");
        QTest::newRow("one process") << QStringList();
        QTest::newRow("xdist") << QStringList{"-n", "2"};
    }
    void theTestsThatLeakAreNamedAndTheSuiteRunsAsItDoesAlone() {
        QFETCH(QStringList, options);
        const QString file = scratch("suite.tidemark");
        const Outcome ran = runTidemark(QStringList{"run", "-q", "-o", file, "--"} + pytest(options));
        QCOMPARE(ran.status, 0);
        VERIFY_CONTAINS(ran.out, "15 passed, 1 xfailed in");

        auto spans = spansIn(file);
        QCOMPARE(spans.size(), 16);
        VERIFY_NEAR(spans["suite.py::test_big"]["peak_bytes"].toDouble(), 60 * kMiB, 4 * kMiB);
        const QString summary = reportOf(file).value("verdict")["summary"].toString();
        for (const char* name : {"suite.py::test_export[csv]", "suite.py::test_export[a b (setup)]"}) {
            const QJsonObject span = spans.take(name);
            VERIFY_NEAR(span["kept_bytes"].toDouble(), 12 * kMiB, 3 * kMiB);
            VERIFY_CONTAINS(span["line"].toString(), markedLine("suite.py"));
            VERIFY_CONTAINS(summary, name);
        }
        // The last test among them, whose fixture lasts until the suite ends.
        for (const QJsonObject& span : spans)
            QVERIFY2(span["kept_bytes"].toDouble() < 2 * kMiB, qPrintable(span["name"].toString()));
        VERIFY_CONTAINS(runTidemark({"report", file, "--markdown"}).out, R"(MiB | suite.py::test\_export\[csv\] |)");
    }

    void theGateNamesTheTestsAtFault() {
        const QString leaking = recordRun(pytest(), {});
        const QString fixed = recordRun(QStringList{"env", "FIXED=1"} + pytest(), {});
        QCOMPARE(runTidemark({"check", fixed, "--max-kept", "10MiB"}).status, 0);
        for (const QStringList& budget : {QStringList{"--max-kept", "10MiB"}, QStringList{"--baseline", fixed}}) {
            const Outcome checked = runTidemark(QStringList{"check", leaking} + budget);
            QCOMPARE(checked.status, 1);
            VERIFY_CONTAINS(checked.out, "suite.py::test_export[csv]");
            QVERIFY2(!checked.out.contains("test_clean"), qPrintable(checked.out));
        }
        QCOMPARE(runTidemark({"check", fixed, "--baseline", leaking}).status, 0);
    }

    void cellsHaveTheirNumbersAndSourceAndTheHistoryIsNamed() {
        const QString file = scratch("notebook.tidemark");
        const Outcome ran = runTidemark({"run", "-q", "-o", file, "--", "env", "HOME=" + openFolder(),
                                         "/usr/bin/python3", sourceFile("tests/targets/notebook.py")});
        QCOMPARE(ran.status, 0);
        QCOMPARE(ran.out.trimmed(), "[]"); // Nothing is left in the user's namespace.
        auto spans = spansIn(file);
        QCOMPARE(spans.size(), 7);
        for (const char* name : {"In [2]: np.ones(3 << 20)", "In [3]: np.ones(3 << 20)", "In [4]: np.ones(3 << 20)"})
            VERIFY_NEAR(spans[name]["kept_bytes"].toDouble(), 24 * kMiB, 2 * kMiB);
        const QJsonObject passing = spans["In [5]: np.ones(10 << 20).sum()"];
        VERIFY_NEAR(passing["peak_bytes"].toDouble(), 80 * kMiB, 2 * kMiB);
        QVERIFY(passing["kept_bytes"].toDouble() < 2 * kMiB);
        VERIFY_CONTAINS(reportOf(file).value("verdict")["summary"].toString(), "IPython's Out history");
        QVERIFY(!readFile(file).contains("hunter2"));
    }

    void aSpanBetweenTwoReadingsIsMeasuredAsWellAsALongOne() {
        auto spans = spansIn(recordRun(serving("spans"), {}));
        QCOMPARE(spans["upload"]["count"], 10);
        VERIFY_NEAR(spans["upload"]["kept_bytes"].toDouble(), 20 * kMiB, kMiB);
        VERIFY_NEAR(spans["upload"]["peak_bytes"].toDouble(), 2 * kMiB, kMiB);
        QCOMPARE(spans["upload"]["line"], "spans " + markedLine("serving.py", "# UPLOADED"));
        VERIFY_NEAR(spans["render"]["kept_bytes"].toDouble(), 0, kMiB);
        VERIFY_NEAR(spans["render"]["peak_bytes"].toDouble(), 30 * kMiB, kMiB);
    }

    void aSpanThatWasNotMeasuredClaimsNothing() {
        const QString file = recordRun(serving("spans"));
        auto spans = spansIn(file);
        QCOMPARE(spans["upload"]["count"], 10);
        QVERIFY(spans["upload"]["kept_bytes"].isNull());
    }

    void aCounterGivesGrowthForEachRequestAndDecidesUnderUnevenTraffic() {
        const QString file = recordRun(serving("uneven"), {});
        const QJsonObject verdict = reportOf(file, {"--per", "requests"}).value("verdict").toObject();
        QCOMPARE(verdict["state"], "growing");
        VERIFY_NEAR(verdict["bytes_per_unit"].toDouble(), 64 * kKiB, 6 * kKiB);
        QCOMPARE(querySql(file, "SELECT max(value) FROM activity WHERE name = 'requests'"), "710");
        const Outcome mistyped = runTidemark({"report", file, "--per", "request"});
        QCOMPARE(mistyped.status, 2);
        VERIFY_CONTAINS(mistyped.err, "requests");
    }
};

TIDEMARK_SUITE(SpansTest);

} // namespace tidemark::test

#include "spans_test.moc"
