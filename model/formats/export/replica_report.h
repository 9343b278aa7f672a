// Ranked replicas as a table, in each of the forms of a report.
#pragma once

#include "model/analysis/diagnosis/replicas.h"
#include "model/formats/export/text_table.h"

namespace tidemark {

struct ReplicaRows {
    static constexpr std::string_view kAlignment = "llrrrl";

    std::vector<TextRow> rows; ///< With the headings first.
    std::string remark;        ///< About those that have no row.
};
/// All that differ, and the first few of the others, unless `all` are asked for.
ReplicaRows replicaRows(std::span<const Replica> replicas, bool all);

/// The table alone.
std::string replicaTableText(std::span<const Replica> replicas, bool all);

// The whole report on several runs:
std::string replicasText(std::span<const Replica> replicas, bool all);
std::string replicasMarkdown(std::span<const Replica> replicas, bool all);
std::string replicasHtml(std::span<const Replica> replicas);
std::string replicasJson(std::span<const Replica> replicas);

} // namespace tidemark
