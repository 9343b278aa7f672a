#include "ui/state/latest_job.h"

#include "ui/state/qt_text.h"

#include <QPointer>

namespace tidemark {

LatestJob::~LatestJob() {
    m_thread = {}; // Asks the job to stop and waits, while this is still a whole QObject for it to post to.
}

void LatestJob::request(Work work) {
    m_next = std::move(work);
    if (!m_running)
        startNext();
}

void LatestJob::startNext() {
    m_running = bool(m_next);
    if (!m_running)
        return;
    m_thread = std::jthread([this, work = std::exchange(m_next, {})](const std::stop_token& stop) {
        Delivery delivery;
        try {
            delivery = work(stop);
        } catch (const std::exception& problem) {
            delivery = [this, message = asSentence(qs(problem.what()))] { Q_EMIT failed(message); };
        }
        const auto deliver = [this, delivery] {
            startNext();
            if (delivery)
                delivery();
        };
        QMetaObject::invokeMethod(this, deliver, Qt::QueuedConnection);
    });
}

} // namespace tidemark
