// Built in the ways that keep the agent out.
#include <cstdio>
#include <unistd.h>

int main() {
    std::puts("hello");
    std::fflush(stdout);
    char line = 0;
    return read(STDIN_FILENO, &line, 1) < 0 ? 1 : 7;
}
