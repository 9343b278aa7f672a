// Work with files that runs off the GUI thread, and of which none may be dropped for a newer one.
#pragma once

#include "ui/state/latest_job.h"

#include <memory>
#include <vector>

namespace tidemark {

class Errands : public QObject {
    Q_OBJECT

public:
    /// `then` runs on the GUI thread, unless `work` throws.
    void run(std::function<void()> work, std::function<void()> then = {});

Q_SIGNALS:
    void failed(const QString& message);

private:
    std::vector<std::unique_ptr<LatestJob>> m_jobs;
};

} // namespace tidemark
