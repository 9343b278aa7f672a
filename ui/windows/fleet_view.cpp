#include "ui/windows/fleet_view.h"

#include "model/analysis/wording/replica_words.h"
#include "model/core/error.h"
#include "model/core/text.h"
#include "model/formats/open_sides.h"
#include "ui/state/qt_text.h"

namespace tidemark {

FleetView::FleetView(const std::vector<std::string>& paths) {
    setProperty("surface", true);
    setAttribute(Qt::WA_StyledBackground);
    auto* column = new QVBoxLayout(this);
    column->setContentsMargins({});
    column->setSpacing(0);
    column->addWidget(m_banner);
    column->addWidget(makeRule(Qt::Horizontal));
    column->addWidget(m_table, 1);
    m_banner->offerNextStep({}, "play", {});

    connect(&m_job, &LatestJob::failed, this, &FleetView::failed);
    m_job.request([this, paths](const std::stop_token& stop) -> LatestJob::Delivery {
        const auto progress = [&](double share) {
            if (stop.stop_requested())
                throw Error("cancelled");
            Q_EMIT progressed(int(share * 100));
        };
        return [this, replicas = openReplicas(paths, {.progress = progress}, Sensitivity::Normal)] {
            m_banner->show(qs(counted(std::ssize(replicas), "replica")), "Double-click one to open it",
                           bannerOf(replicas));
            m_table->setReplicas(replicas);
            Q_EMIT ranked();
        };
    });
}

} // namespace tidemark
