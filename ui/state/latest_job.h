// Runs work off the GUI thread, one job at a time, and the newest request wins.
#pragma once

#include <QObject>
#include <functional>
#include <stop_token>
#include <thread>

namespace tidemark {

class LatestJob : public QObject {
    Q_OBJECT

public:
    /// What a job returns: the step that hands its result to the GUI thread.
    using Delivery = std::function<void()>;
    using Work = std::function<Delivery(const std::stop_token&)>;

    using QObject::QObject;
    ~LatestJob() override;

    /// Replaces any request that has not begun. One that is running finishes first, and is still delivered.
    void request(Work work);
    bool busy() const { return m_running; }

Q_SIGNALS:
    void failed(const QString& message);

private:
    void startNext();
    Q_INVOKABLE void deliver();

    Work m_next;
    Delivery m_delivery;
    bool m_running = false;
    std::jthread m_thread;
};

} // namespace tidemark
