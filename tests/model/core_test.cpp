#include "model/analysis/curve/polyline.h"
#include "model/core/series.h"
#include "model/core/text.h"
#include "model/store/chunk.h"
#include "tests/support/testing.h"

#include <rapidcheck.h>

namespace tidemark::test {

class CoreTest : public QObject {
    Q_OBJECT

    static std::vector<Point> anyPoints() {
        std::vector<Point> points;
        Time time = Time(*rc::gen::inRange(0, 1000));
        for (const int value :
             *rc::gen::scale(30, rc::gen::nonEmpty(rc::gen::container<std::vector<int>>(rc::gen::inRange(-1, 5000)))))
            points.push_back({time += value % 7 ? 100ms : Time(value + 1), value < 0 ? kUnknown : value * 4096L});
        return points;
    }

    static Series seriesOf(const std::vector<Point>& points) {
        Series series;
        for (const Point& point : points)
            series.append(point);
        return series;
    }

private Q_SLOTS:
    void initTestCase() { qputenv("RC_PARAMS", "seed=1 max_success=60"); }

    void readsTimesAndSizesInEveryDocumentedForm() {
        QCOMPARE(parseTime("0.1").count(), 100'000);
        QCOMPARE(parseTime("250ms").count(), 250'000);
        QCOMPARE(parseTime("2m").count(), 120'000'000);
        QCOMPARE(parseTime("1:30").count(), 90'000'000);
        QCOMPARE(parseSize("100MiB"), 104'857'600);
        QCOMPARE(parseSize("2G"), 2'147'483'648);
        QCOMPARE(parseSize("5MB"), 5'000'000);
        for (const char* bad : {"", "-1", "1,5", "nan", "1e99", "5 parsecs", "1:-2", "99999999999999999999d"})
            VERIFY_CONTAINS(errorOf([&] { parseTime(bad); }), "is not a time");
    }

    void writesFiguresForPeople() {
        QCOMPARE(formatSize(1536), "1.50 KiB");
        QCOMPARE(formatSize(200.4 * kMiB), "200 MiB");
        QCOMPARE(formatRate(0.7 * kMiB, 10min), "42.0 MiB/min");
        QCOMPARE(formatElapsed(59960ms, 100ms), "1:00.0");
        QCOMPARE(formatElapsed(3723s), "1:02:03");
        QCOMPARE(formatDuration(200s), "3 min 20 s");
    }

    void untrustedBytesBecomeHarmlessText() {
        QCOMPARE(printable("a\n\x1b[2J\xff\xc3\xa9\xc2\x9b"), "a\\n\\x1b[2J\\xff\xc3\xa9\\xc2\\x9b");
        QCOMPARE(validUtf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");
        QCOMPARE(shortened("ééééé", 3), "éé…");
    }

    void quotedArgumentsSplitBackIntoThemselves() {
        QVERIFY(rc::check([](const std::vector<std::string>& words) {
            RC_PRE(std::ranges::none_of(words,
                                        [](const std::string& word) { return word.find('\r') != std::string::npos; }));
            RC_ASSERT(splitShellWords(shellWords(words)) == words);
        }));
    }

    void extremesAgreeWithAPlainScan() {
        QVERIFY(rc::check([] {
            const auto points = anyPoints();
            const auto first = *rc::gen::inRange<std::size_t>(0, points.size());
            const auto last = *rc::gen::inRange(first, points.size() + 1);
            Extremes expected;
            for (std::size_t i = first; i < last; ++i)
                expected.include(points[i].value);
            const Extremes found = seriesOf(points).extremes(first, last);
            RC_ASSERT(found.lowest == expected.lowest && found.highest == expected.highest);
        }));
    }

    void manyLookUpsAgreeWithAPlainScan() {
        QVERIFY(rc::check([] {
            const auto points = anyPoints();
            std::vector<Time> times;
            for (const int share : *rc::gen::container<std::set<int>>(rc::gen::inRange(-5, 105)))
                times.push_back(points.back().time * share / 100);
            const Series series = seriesOf(points);
            const std::vector<Bytes> values = series.valuesAt(times);
            for (std::size_t i = 0; i < times.size(); ++i) {
                Bytes expected = 0;
                for (const Point& point : series.points())
                    if (point.time <= times[i] && times[i] <= points.back().time)
                        expected = point.known() ? point.value : 0;
                RC_ASSERT(values[i] == expected);
            }
        }));
    }

    void aChunkUnpacksToWhatWasPacked() {
        QVERIFY(rc::check([] {
            const auto points = anyPoints();
            RC_ASSERT(unpackChunk(packChunk(points)) == points);
        }));
    }

    void aCopyIsUntouchedByLaterPoints() {
        Series original = seriesOf({{1s, 10}, {2s, 20}});
        Series copy = original;
        original.append({3s, 30});
        copy.append({3s, 99});
        QCOMPARE(original.valueAt(3s), 30);
        QCOMPARE(copy.valueAt(3s), 99);
    }

    void aSumCountsEachPartOnlyWhileItExists() {
        const std::array parts{seriesOf({{0s, 10}, {4s, kUnknown}, {5s, 10}, {6s, 10}}), seriesOf({{1s, 5}, {2s, 7}})};
        const Series sum = sumOf(parts);
        QCOMPARE(sum.valueAt(500ms), 10);
        QCOMPARE(sum.valueAt(2s), 17);
        QCOMPARE(sum.valueAt(3s), 10);
        QVERIFY(!sum.valueAt(4500ms));
    }

    void thinningKeepsASingleReadingAmongManyThousands() {
        Series series;
        for (int i = 0; i < 200'000; ++i)
            series.append({Time(i * 100ms), i == 123'456 ? 1 : i == 7'777 ? 9999 : 5000 + i % 3});
        const auto line = polylineOf(series, {0s, series.end()}, 100);
        QVERIFY(line.size() <= 502);
        QCOMPARE(std::ranges::min(line, {}, &Point::value).value, 1);
        QCOMPARE(std::ranges::max(line, {}, &Point::value).value, 9999);
    }
};

TIDEMARK_SUITE(CoreTest);

} // namespace tidemark::test

#include "core_test.moc"
