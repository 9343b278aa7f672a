// C++ map and string churn: `churn OPERATIONS THREADS`. Each thread does all the operations on a map of its own.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace {

void churn(long operations) {
    std::map<std::string, std::string> entries;
    unsigned long state = 1;
    for (long i = 0; i < operations; ++i) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        const std::string key = "a key long enough to allocate " + std::to_string(state >> 50);
        if (entries.erase(key) == 0)
            entries.emplace(key, std::string(20 + (state >> 57), 'x'));
    }
    std::printf("%zu\n", entries.size());
}

} // namespace

int main(int argc, char** argv) {
    std::vector<std::jthread> threads(argc > 2 ? std::atoi(argv[2]) : 1);
    for (std::jthread& thread : threads)
        thread = std::jthread(churn, std::atol(argv[1]));
}
