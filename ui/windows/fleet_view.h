// The page for many runs of one service: which of them differ.
#pragma once

#include "ui/panels/replica_table.h"
#include "ui/panels/verdict/banner_view.h"
#include "ui/state/latest_job.h"

namespace tidemark {

class FleetView : public QWidget {
    Q_OBJECT

public:
    /// Reads the runs in the background.
    explicit FleetView(const std::vector<std::string>& paths);

    ReplicaTable& table() { return *m_table; }

Q_SIGNALS:
    void progressed(int percent);
    void ranked();
    void failed(const QString& message);

private:
    BannerView* m_banner = new BannerView;
    ReplicaTable* m_table = new ReplicaTable;
    LatestJob m_job; ///< Last, so that it stops before what it uses goes away.
};

} // namespace tidemark
