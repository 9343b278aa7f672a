// bench_window FILE [SECOND_FILE]: prints the seconds to the first picture and to the findings, the peak RSS, and the
// 95th percentile of a frame's time while zooming, panning and hovering. For a run that is too large to hold, also the
// median and the longest time from a zoom until that range has been read closely and drawn. A second file is compared
// with the first.
#include "model/system/clock.h"
#include "model/system/proc.h"
#include "ui/windows/main_window.h"

#include <QApplication>
#include <QTest>
#include <fmt/format.h>
#include <unistd.h>

namespace {

using namespace tidemark;

Timeline* shownTimeline(const MainWindow& window) {
    for (Timeline* timeline : window.findChildren<Timeline*>())
        if (timeline->isVisible() && !timeline->frame().scene->curves.empty())
            return timeline;
    return nullptr;
}

template <typename Condition>
void spinUntil(Condition done) {
    while (!done())
        QTest::qWait(2);
    for (int pass = 0; pass < 3; ++pass) // A replot is queued, and its paint after that.
        QApplication::processEvents();
}

double frameTime(Timeline& timeline) {
    std::vector<double> times;
    for (int frame = 0; frame < 300; ++frame) {
        const QPointF at(200 + frame % 100 * 4, 200);
        const int zoom = frame % 40 < 20 ? 120 : -120;
        QWheelEvent wheel(at, at, {}, frame % 3 == 0 ? QPoint(0, zoom) : QPoint(zoom, 0), {}, {}, Qt::NoScrollPhase,
                          false);
        QMouseEvent hover(QEvent::MouseMove, at, at, {}, {}, {});
        const Time start = monotonicNow();
        QApplication::sendEvent(&timeline, frame % 3 == 2 ? static_cast<QEvent*>(&hover) : &wheel);
        spinUntil([] { return true; });
        times.push_back(toSeconds(monotonicNow() - start));
        QTest::qWait(5);
    }
    std::ranges::sort(times);
    return times[times.size() * 95 / 100];
}

std::string zoomTimes(RunSession& session) {
    const Time duration = session.snapshot().run->info.duration;
    std::vector<double> times;
    for (Time length = duration / 2; length > 1s; length /= 4) {
        for (const Time end : {(duration + length) / 2, duration}) {
            const TimeRange range{end - length, end};
            const Time start = monotonicNow();
            session.view().zoomTo(range);
            spinUntil([&] { return session.snapshot().zoom == range; });
            times.push_back(toSeconds(monotonicNow() - start));
        }
    }
    std::ranges::sort(times);
    return fmt::format("{} {}", times[times.size() / 2], times.back());
}

} // namespace

int main(int argc, char** argv) {
    const QApplication application(argc, argv);
    applyTheme(false);
    MainWindow window;
    window.resize(1600, 900);
    window.show();
    spinUntil([&] { return window.windowHandle()->isExposed(); });

    const Time start = monotonicNow();
    window.compareWith(QApplication::arguments().mid(1));
    spinUntil([&] { return shownTimeline(window); });
    const Time pictured = monotonicNow() - start;
    spinUntil([&] { return !window.session() || window.session()->snapshot().analysed; });
    const Time analysed = monotonicNow() - start;

    if (!window.session() || window.session()->snapshot().run->has(Dimension::Reported)) {
        window.findChild<QAction*>("Reported group")->trigger();
        spinUntil([&] { return !shownTimeline(window)->frame().scene->bands.empty(); });
    }
    QTest::qWait(2000);
    const double frame = frameTime(*shownTimeline(window));
    const bool isLarge = window.session() && window.session()->snapshot().run->info.overview;
    fmt::print("{} {} {} {} {}\n", toSeconds(pictured), toSeconds(analysed), *Proc().status(getpid())->highWater, frame,
               isLarge ? zoomTimes(*window.session()) : "");
    std::fflush(stdout);
    _exit(0); // A live run would ask before closing.
}
