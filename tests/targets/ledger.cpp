// Has made its objects before anyone attaches. Then it prints a line, and waits for its input to end.
#include <array>
#include <cstdio>
#include <map>
#include <memory>
#include <random>
#include <string_view>
#include <unistd.h>
#include <vector>

struct Entry {
    virtual ~Entry() = default;
};
struct Payment : Entry {
    std::array<char, 480> text{};
};
struct Refund : Entry {
    std::array<char, 992> text{};
};
struct Session : Entry {
    std::shared_ptr<Session> self;
    std::array<char, 2000> state{};
};

struct Note {
    Note* older;
    std::array<char, 200> text{};
};

Note* volatile notes = nullptr;
std::vector<const void*> leftovers;
std::vector<std::unique_ptr<Entry>> payments;
std::vector<std::unique_ptr<Entry>> small;
std::map<int, std::shared_ptr<Entry>> refunds;

/// Overwrites words of the heap, malloc's own among them, with likely and unlikely values. It never allocates again.
[[noreturn]] void scribble() {
    std::mt19937_64 random(1);
    auto* const first = reinterpret_cast<volatile std::uint64_t*>(payments.front().get());
    const std::size_t words = payments.size() * sizeof(Payment) / 8;
    for (;; usleep(1000)) {
        const auto near = reinterpret_cast<std::uint64_t>(first + random() % words);
        for (const std::uint64_t value : {random(), random() % 4096, near, std::uint64_t(), random() >> 40})
            first[random() % words] = value;
    }
}

/// Its stack points into the middle of a recent note, as it does when malloc has left the address of a chunk there.
[[noreturn]] void takeNotes() {
    [[maybe_unused]] const char* volatile leftover = nullptr;
    for (unsigned count = 0;; ++count) {
        notes = new Note{notes};
        if (count % 1000 == 0)
            leftover = &notes->text[8];
        usleep(100);
    }
}

int main(int argc, char** argv) {
    const std::string_view mode = argc > 1 ? argv[1] : "";
    const bool fixed = mode == "fixed";
    for (int i = 0; mode == "many" && i < 4'000'000; ++i)
        small.push_back(std::make_unique<Entry>());
    for (int i = 0; i < 20'000; ++i)
        payments.push_back(std::make_unique<Payment>());
    payments.resize(10'000);
    payments.shrink_to_fit();
    leftovers.push_back(&payments[2]); // Like an old link of malloc's, it makes no owner.
    for (int i = 0; i < 3'000; ++i)
        refunds[i] = std::make_shared<Refund>();
    for (int i = 0; i < 4'000; ++i) {
        const auto session = std::make_shared<Session>();
        session->self = fixed ? nullptr : session;
    }
    std::puts("ready");
    std::fflush(stdout);
    if (mode == "scribbles")
        scribble();
    if (mode == "notes")
        takeNotes();
    while (std::getchar() != EOF)
        continue;
}
