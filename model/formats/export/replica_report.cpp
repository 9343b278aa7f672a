#include "model/formats/export/replica_report.h"

#include "model/analysis/wording/replica_words.h"
#include "model/analysis/wording/report_words.h"
#include "model/formats/export/json.h"

#include <fmt/format.h>

namespace tidemark {

ReplicaRows replicaRows(std::span<const Replica> replicas, bool all) {
    constexpr std::size_t kMostAlike = 20;
    const bool anyHolds = std::ranges::any_of(replicas, [](const Replica& each) { return !each.surpluses.empty(); });
    ReplicaRows table{{{"Replica", "", "Growth", "Size", "Against peers", anyHolds ? "Holds more of" : ""}}};
    for (const Replica& replica : replicas)
        if (all || replica.differs() || table.rows.size() <= kMostAlike)
            table.rows.push_back({replica.name,
                                  replica.standing == Replica::Condition::Usual ? "" : standingWord(replica),
                                  growthWords(replica), formatSize(double(replica.level)),
                                  formatChange(double(replica.above)), surplusWords(replica)});
    if (const std::size_t left = replicas.size() + 1 - table.rows.size(); left > 0)
        table.remark = fmt::format("and {} more that do not stand out; --all lists them", left);
    return table;
}

std::string replicaTableText(std::span<const Replica> replicas, bool all) {
    const auto [rows, remark] = replicaRows(replicas, all);
    return textTable(rows, ReplicaRows::kAlignment) + (remark.empty() ? "" : "  " + remark + "\n");
}

std::string replicasText(std::span<const Replica> replicas, bool all) {
    const Replica& first = replicas.front();
    const std::string next =
        first.differs() ? "Next: tidemark report " + fileInCommand(first.path, first.readingOptions) + "\n" : "";
    return fmt::format("{}{}\n{}\n{}", replicasSentence(replicas), surplusSentence(replicas), next,
                       replicaTableText(replicas, all));
}

Json toJson(std::span<const Replica> replicas) {
    Json list = Json::array();
    for (const Replica& replica : replicas) {
        Json holds = Json::array();
        for (const Replica::Surplus& surplus : replica.surpluses)
            holds.push_back({{"name", surplus.name},
                             {"dimension", keyOf(surplus.dimension)},
                             {"bytes", surplus.bytes},
                             {"peers_bytes", surplus.usual}});
        const bool grows = replica.standing == Replica::Condition::Growing || replica.rate > 0;
        list.push_back({{"name", replica.name},
                        {"file", replica.path.empty() ? Json() : Json(replica.path)},
                        {"standing", kStandingKeys.at(std::size_t(replica.standing))},
                        {"growing", grows || replica.rate ? Json(grows) : Json()},
                        {"bytes_per_s", orNull(replica.rate)},
                        {"metric", infoOf(replica.metric).key},
                        {"level_bytes", replica.level},
                        {"above_peers_bytes", replica.above},
                        {"holds", holds}});
    }
    return list;
}

std::string replicasJson(std::span<const Replica> replicas) {
    return printed({{"format", 1},
                    {"summary", replicasSentence(replicas) + surplusSentence(replicas)},
                    {"replicas", toJson(replicas)}});
}

} // namespace tidemark
