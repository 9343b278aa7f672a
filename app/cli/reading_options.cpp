#include "app/cli/reading_options.h"

#include "app/cli/terminal.h"
#include "model/core/error.h"
#include "model/core/text.h"

namespace tidemark {

void ReadingOptions::declareImport(Options& options) {
    const auto take = [this](const std::string& value) {
        if (value != "included" && value != "separate" && value != "auto")
            throw Error(quote(value) + " is not a choice for --mprof-children", "Use included, separate or auto.");
        import.memIncludesChildren = value == "auto" ? std::nullopt : std::optional(value == "included");
    };
    options.value("--mprof-children", "included|separate|auto", take,
                  "Whether an mprof file's MEM lines already count the children (mprof -C)");
}

void ReadingOptions::declareSensitivity(Options& options) {
    const auto take = [this](const std::string& value) {
        const auto* name = std::ranges::find(kSensitivityNames, value);
        if (name == kSensitivityNames.end())
            throw Error(quote(value) + " is not a sensitivity", "Use low, normal or high.");
        sensitivity = Sensitivity(name - kSensitivityNames.begin());
    };
    options.value("--sensitivity", "low|normal|high", take, "How readily a change counts as a finding");
}

Run ReadingOptions::open(const std::string& path, const SeriesChoice& choice) const {
    ImportOptions options = import;
    options.warn = [](const std::string& message) { tell(message); };
    return openRun(path, options, choice);
}

} // namespace tidemark
