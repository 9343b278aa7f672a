/* Builds against a glibc of any age. It waits for a line, keeps 20 MiB, and waits for the end of its input. */
#include <stdio.h>
#include <stdlib.h>

static char* volatile kept;

__attribute__((noinline)) static void keep(void) {
    kept = malloc(20 << 20);
    for (int at = 0; at < 20 << 20; at += 4096)
        kept[at] = 1;
}

int main(void) {
    puts("ready");
    fflush(stdout);
    getchar();
    keep();
    puts("done");
    fflush(stdout);
    while (getchar() != EOF) {
    }
    return 0;
}
