// Ranked replicas, as rows of small charts on one scale.
#pragma once

#include "model/analysis/diagnosis/replicas.h"
#include "ui/panels/keyed_tree.h"

namespace tidemark {

class ReplicaTable : public KeyedTree {
    Q_OBJECT

public:
    ReplicaTable();

    void setReplicas(const std::vector<Replica>& replicas);

Q_SIGNALS:
    /// Of a replica within the run; `Tree` when none is selected any more.
    void selected(tidemark::ProcessId process);
    /// Of one that is a run of its own.
    void opened(const QString& path);
};

} // namespace tidemark
