// Keeps memory in the ways that a census must tell apart, prints a line, and waits for one.
// Run: owners globals|locals|threads|tangle|spinning
#include <atomic>
#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <vector>

namespace {

constexpr int kItems = 1000;

struct Session {
    virtual ~Session() = default;
    char data[2000]{};
};

struct Store {
    std::mutex lock;
    std::map<int, std::string> orders;
    std::vector<std::string> audit;
};

struct Registry {
    std::map<int, std::unique_ptr<Session>> sessions;
};

struct Service {
    long requests = 0;
    std::shared_ptr<Registry> registry;
};

/// As in a toolkit, each leads to all the others.
struct Widget {
    explicit Widget(Widget* above) : parent(above) {
        if (parent)
            parent->children.push_back(this);
    }
    virtual ~Widget() = default;

    Widget* parent;
    std::vector<Widget*> children;
    char pixels[1000]{};
};

__attribute__((noinline)) void addOrders(std::map<int, std::string>& orders) {
    for (int i = 0; i < kItems; ++i)
        orders[i].assign(3000, 'o'); // ORDERS
}

__attribute__((noinline)) void addAudit(std::vector<std::string>& audit) {
    for (int i = 0; i < kItems; ++i)
        audit.emplace_back(1000, 'a'); // AUDIT
}

__attribute__((noinline)) void addSessions(Registry& registry) {
    for (int i = 0; i < kItems; ++i)
        registry.sessions[i] = std::make_unique<Session>();
}

__attribute__((noinline)) void announce() {
    std::puts("ready");
    std::fflush(stdout);
}

__attribute__((noinline)) void waitForEnd() {
    char byte = 0;
    // No census must see the destructors at work.
    if (read(STDIN_FILENO, &byte, 1) >= 0)
        _exit(0);
}

__attribute__((noinline)) void keepInLocals(bool spins) {
    std::map<int, std::string> orders;
    std::vector<std::string> audit;
    addOrders(orders);
    addAudit(audit);
    announce();
    std::atomic<bool> ended = false;
    std::thread waiter([&] {
        waitForEnd();
        ended = true;
    });
    while (spins && !ended)
        std::this_thread::yield();
    waiter.join();
}

__attribute__((noinline)) void shareAmongThreads() {
    const auto registry = std::make_shared<Registry>();
    addSessions(*registry);
    std::thread worker([registry] { waitForEnd(); });
    announce();
    worker.join();
}

} // namespace

Store store;
std::unique_ptr<Service> service;
Widget* focused;

int main(int count, char** arguments) {
    const std::string_view mode = count > 1 ? arguments[1] : "";
    if (mode == "locals" || mode == "spinning") {
        keepInLocals(mode == "spinning");
        return 0;
    }
    if (mode == "threads") {
        shareAmongThreads();
        return 0;
    }
    if (mode == "tangle") {
        focused = new Widget(new Widget(nullptr));
        for (int i = 0; i < kItems; ++i)
            focused = new Widget(focused->parent);
    } else {
        addOrders(store.orders);
        addAudit(store.audit);
        service = std::make_unique<Service>(Service{.registry = std::make_shared<Registry>()});
        addSessions(*service->registry);
    }
    announce();
    waitForEnd();
}
