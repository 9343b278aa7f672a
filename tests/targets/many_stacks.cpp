// many_stacks COUNT: keeps a block from each of COUNT distinct stacks, and makes 100 short-lived ones beside each.
#include <cstdlib>
#include <string>
#include <unistd.h>

namespace {

void* volatile latest = nullptr;

void descend(unsigned path, int depth);

template <int digit>
[[gnu::noinline]] void step(unsigned path, int depth) {
    descend(path, depth);
    latest = reinterpret_cast<void*>(digit); // Neither a tail call, nor the same code as its siblings.
}

[[gnu::noinline]] void descend(unsigned path, int depth) {
    static constexpr decltype(&descend) kSteps[] = {step<0>, step<1>, step<2>, step<3>,
                                                    step<4>, step<5>, step<6>, step<7>};
    if (depth > 0)
        return kSteps[path % 8](path / 8, depth - 1);
    for (int count = 0; count < 100; ++count) {
        latest = std::malloc(24);
        std::free(latest);
    }
    latest = std::malloc(100); // NOLINT(clang-analyzer-unix.Malloc)
}

} // namespace

int main(int, char** argv) {
    for (unsigned path = 0; path < std::stoul(argv[1]); ++path)
        descend(path, 7);
    usleep(300'000);
    _exit(0);
}
