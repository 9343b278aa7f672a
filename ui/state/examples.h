// The example runs that come with the window.
#pragma once

#include "model/analysis/answers/chart.h"

#include <QStringList>

namespace tidemark {

struct Example {
    const char* title;
    const char* topic;
    const char* file;
    const char* after = nullptr; ///< A second run, to compare it with.
};

inline constexpr auto kExamples = std::to_array<Example>({
    {"Why does cylc's scheduler creep up?", "Python · caches", "cylc_fast"},
    {"Did gc.freeze help Airflow?", "Python · before and after", "airflow_unfrozen", "airflow_frozen"},
    {"When should a child be restarted?", "Python · restarts", "profiler"},
    {"What makes this job's peak?", "Python · pandas", "sales_report"},
    {"Which test leaks?", "Python · pytest", "test_exports"},
    {"Allocated, or swapping?", "Python · swap", "sparse_matrix"},
    {"Why did the worker die?", "Python · out of memory", "doubling_worker"},
    {"A leak, a cache, or only notches?", "Python · all three", "scheduler"},
    {"Sessions that are never closed", "Java · owners", "java_sessions"},
    {"A listener for each request", "Node.js · owners", "node_listeners"},
    {"Goroutines that wait for ever", "Go · goroutines", "go_replies"},
    {"A heap read from outside", "C++ · attached", "cpp_attach"},
    {"Workers allocate nothing, yet grow", "Python · copy-on-write", "forked_workers"},
    {"The same cylc, with slower jobs", "Python · caches", "cylc_slow"},
    {"Airflow without gc.freeze", "Python · copy-on-write", "airflow_unfrozen"},
    {"Airflow with gc.freeze", "Python · steady", "airflow_frozen"},
});

bool isExample(const QString& path);

/// Makes fresh copies of its runs, and returns their paths. It touches files, so it is not for the GUI thread.
QStringList unpack(const Example& example);

/// What a card shows of an example. Each curve has heights from 0 to 1 at even steps.
struct Thumbnail {
    std::vector<std::vector<double>> bands; ///< Stacked already, from the bottom.
    std::vector<double> line;
    std::vector<double> second; ///< The other run, or else what was allocated and never touched.
};

/// It analyses the run, so it is not for the GUI thread either.
Thumbnail thumbnailOf(const Example& example);

} // namespace tidemark
