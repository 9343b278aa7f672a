#include "model/formats/export/policy_report.h"

#include "model/formats/export/json.h"

namespace tidemark {
namespace {

std::optional<Bytes> thresholdOf(const Policy& policy, const WhatIf::Life& life) {
    return life.breach ? life.breach->threshold : life.baseline ? *life.baseline + *policy.growth : policy.size;
}

} // namespace

std::vector<TextRow> policyRows(const Run& run, const Policy& policy, const WhatIf& result) {
    std::vector<TextRow> rows{{"Role", "Started", "Lifetime", "Warm-up", "Baseline", "Threshold", "Fires"}};
    for (const WhatIf::Life& life : result.lives) {
        const auto threshold = thresholdOf(policy, life);
        rows.push_back(
            {life.name, run.info.moment(life.when.from), formatDuration(life.when.length()),
             life.warmUpEnd ? formatDuration(*life.warmUpEnd) : "-",
             life.baseline ? formatSize(*life.baseline) + (life.baselineInWarmUp ? " (in warm-up)" : "") : "-",
             threshold ? formatSize(*threshold) : "-",
             life.breach
                 ? "at " + run.info.moment(life.born + life.breach->age) + ", aged " + formatDuration(life.breach->age)
             : life.projectedAge ? "later, aged about " + formatDuration(*life.projectedAge)
                                 : "no"});
    }
    return rows;
}

std::string policyJson(const Run& run, const Policy& policy, const WhatIf& result) {
    const auto seconds = [](std::optional<Time> time) { return time ? Json(toSeconds(*time)) : Json(); };
    Json json{{"summary", result.summary},
              {"restarts_per_day", orNull(result.restartsPerDay)},
              {"warnings", result.warnings},
              {"generations", Json::array()}};
    for (const WhatIf::Life& life : result.lives) {
        const Process* process = run.process(life.process);
        json["generations"].push_back({{"role", life.name},
                                       {"pid", process ? orNull(process->pid) : Json()},
                                       {"start_s", toSeconds(life.when.from)},
                                       {"end_s", toSeconds(life.when.to)},
                                       {"warm_up_s", seconds(life.warmUpEnd)},
                                       {"baseline_bytes", orNull(life.baseline)},
                                       {"baseline_in_warm_up", life.baselineInWarmUp},
                                       {"threshold_bytes", orNull(thresholdOf(policy, life))},
                                       {"rule", life.breach ? Json(life.breach->rule) : Json()},
                                       {"fires_s", life.breach ? seconds(life.born + life.breach->age) : Json()},
                                       {"projected_age_s", seconds(life.projectedAge)}});
    }
    return printed(json);
}

} // namespace tidemark
