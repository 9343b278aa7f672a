// A heap that is costly to count. It says "ready" and waits for a line, or beats for 3 s if BEATS is set.
//   spacious reserve   10,000 small blocks, known only to the far end of a reservation of 1 TiB
//   spacious untouched a block of 2 GiB that is never written to
//   spacious N         a list of N small blocks
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <sys/mman.h>
#include <unistd.h>

struct Link {
    Link* next;
};

Link* volatile list;
void* volatile untouched;

namespace {

void addLinks(Link* volatile& head, long count) {
    for (long i = 0; i < count; ++i)
        head = new Link{head};
}

} // namespace

int main(int, char** arguments) {
    const std::string_view mode = arguments[1];
    if (mode == "reserve") {
        constexpr std::size_t kSize = std::size_t(1) << 40;
        void* space = mmap(nullptr, kSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (space == MAP_FAILED)
            return 1;
        addLinks(static_cast<Link**>(space)[kSize / sizeof(void*) - 1], 10'000);
    } else if (mode == "untouched") {
        untouched = std::malloc(std::size_t(2) << 30);
    }
    addLinks(list, std::atol(arguments[1]));
    std::puts("ready");
    std::fflush(stdout);

    const char* beats = std::getenv("BEATS");
    std::FILE* pipe = beats ? std::fopen(beats, "w") : nullptr;
    if (!pipe)
        return std::getchar() == EOF ? 0 : 1;
    for (int beat = 0; beat < 300; ++beat) {
        std::fprintf(pipe, "%d\n", getpid());
        std::fflush(pipe);
        usleep(10'000);
    }
    std::fclose(pipe);
}
