// A service that keeps every audit event. It is recorded from outside, after it has been running for a while.
#include <array>
#include <chrono>
#include <deque>
#include <memory>
#include <thread>
#include <vector>

struct Event {
    virtual ~Event() = default;
};
struct ClickEvent : Event {
    std::array<char, 3000> details{};
};
struct AuditEvent : Event {
    std::array<char, 6000> details{};
};

std::deque<std::unique_ptr<Event>> recentClicks;
std::vector<std::unique_ptr<Event>> auditTrail;

int main() {
    for (int request = 0; request < 5000; ++request) {
        recentClicks.push_back(std::make_unique<ClickEvent>());
        if (recentClicks.size() > 800)
            recentClicks.pop_front();
        auditTrail.push_back(std::make_unique<AuditEvent>());
        std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
}
