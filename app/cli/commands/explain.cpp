#include "app/cli/commands.h"
#include "app/cli/reading_options.h"
#include "app/cli/terminal.h"
#include "model/formats/export/explanation_report.h"

namespace tidemark {

int explainCommand(const Arguments& arguments) {
    Options options("explain", "FILE [NAME] [OPTIONS]",
                    "Shows one group in full: its trend, what keeps it alive, what it contains, its stacks and its "
                    "source. By default it is the verdict's first cause.");
    std::string by;
    options.text("--by", "DIMENSION", by, "Where to look for NAME, as in tidemark groups (default: everywhere)");
    bool json = false;
    options.flag("--json", json, "Print JSON");
    ReadingOptions reading;
    reading.declareSensitivity(options);
    reading.declareImport(options);
    const Arguments words = options.parse(arguments, 1, 2);
    const auto dimension = dimensionIfNamed(by);

    SeriesChoice choice;
    choice.dimensions.insert(dimension.value_or(Dimension::Library));
    const Run run = reading.open(words.front(), choice);
    if (dimension)
        requireDimension(run, *dimension);
    const StackSource stacks = stacksOf(run);
    const Explanation explanation =
        explain(run, analyse(run, reading.sensitivity, stacks), stacks, dimension, words.size() > 1 ? words[1] : "");
    print(json ? explanationJson(run, explanation) : explanationText(run, explanation));
    return 0;
}

} // namespace tidemark
