#include "ui/state/errands.h"

#include <QTimer>

namespace tidemark {

void Errands::run(std::function<void()> work, std::function<void()> then) {
    std::erase_if(m_jobs, [](const auto& job) { return !job->busy(); });
    LatestJob& job = *m_jobs.emplace_back(std::make_unique<LatestJob>());
    connect(&job, &LatestJob::failed, this, &Errands::failed, Qt::QueuedConnection);
    job.request([this, work = std::move(work), then = std::move(then)](const std::stop_token&) {
        work();
        return [this, then] {
            if (then) // Later, since it may destroy the job that is calling.
                QTimer::singleShot(0, this, then);
        };
    });
}

} // namespace tidemark
