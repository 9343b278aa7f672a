#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/export/comparison_report.h"
#include "model/formats/open_sides.h"

namespace tidemark {

int checkCommand(const Arguments& arguments) {
    Options options("check", "FILE [OPTIONS]",
                    "Exits with 1 if a run is over its memory budget, and with 2 if it cannot be judged.");
    Budget budget;
    std::string baseline;
    std::string tolerance;
    bool json = false;
    options.value(
        "--max-peak", "SIZE", [&](const std::string& text) { budget.peak = parseSize(text); },
        "The highest peak allowed");
    options.value(
        "--max-growth", "RATE", [&](const std::string& text) { budget.rate = parseRate(text); },
        "The fastest growth allowed, such as 5MiB/h");
    options.value(
        "--max-kept", "SIZE", [&](const std::string& text) { budget.kept = parseSize(text); },
        "The most that it may keep from the end of its start-up to the end of its work; for a suite, what its tests "
        "kept");
    options.text("--baseline", "FILE", baseline, "A run whose peak and growth this one must not exceed");
    options.text("--tolerance", "PERCENT", tolerance, "By how much it may exceed them (default: 10%)");
    options.flag("--json", json, "Print JSON");
    ReadingOptions reading;
    reading.declareSensitivity(options);
    reading.declareImport(options);
    std::vector<SideRequest> requests{{options.parse(arguments, 1, 1).front()}};
    if ((!budget.peak && !budget.rate && !budget.kept && baseline.empty()) || (baseline.empty() && !tolerance.empty()))
        throw Error("there is no budget to check",
                    "Give --max-peak, --max-growth, --max-kept, or --baseline with any --tolerance.");
    if (!tolerance.empty()) {
        const auto percent = tolerance.ends_with('%') ? parseNumber(tolerance.substr(0, tolerance.size() - 1))
                             : tolerance == "0"       ? std::optional(0.0)
                                                      : std::nullopt;
        if (percent < 0)
            throw Error(quote(tolerance) + " is not a percentage", "Write it like 10%.");
        budget.tolerance = *percent / 100;
    }

    if (!baseline.empty())
        requests.insert(requests.begin(), {baseline});
    const std::vector<Side> sides = openSides(requests, reading.importing(), {}, reading.sensitivity);
    if (!baseline.empty())
        budget.baseline = sides.front();
    const CheckResult result = checkBudget(sides.back(), budget, heapAnswersOf(requests, sides));
    print(json ? checkJson(sides.back(), result) : checkText(sides.back(), result));
    return result.passed() ? 0 : 1;
}

} // namespace tidemark
