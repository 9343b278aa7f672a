#include "ui/state/latest_job.h"

#include "model/core/error.h"
#include "ui/state/qt_text.h"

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
        try {
            m_delivery = work(stop);
        } catch (const std::exception& problem) {
            m_delivery = [this, message = asSentence(qs(messageOf(problem)))] { Q_EMIT failed(message); };
        }
        QMetaObject::invokeMethod(this, "deliver", Qt::QueuedConnection);
    });
}

void LatestJob::deliver() {
    m_thread.join(); // It is about to end. Unlike Qt's queue, a join is something that ThreadSanitizer can see.
    const Delivery delivery = std::exchange(m_delivery, {});
    startNext();
    if (delivery)
        delivery();
}

} // namespace tidemark
