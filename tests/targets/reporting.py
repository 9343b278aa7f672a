"""Reports two groups that hand 40 MiB back and forth, fall together, or move by themselves."""
import sys
import time

import tidemark

MIB = 1 << 20
SIZES = {
    "swap": [(50, 10), (10, 50), (50, 10), (10, 50)],
    "together": [(50, 30), (20, 10), (50, 30), (20, 10), (50, 30)],
    "apart": [(50, 10), (10, 10), (10, 30), (50, 30)],
}


@tidemark.profile
def report(first, second):
    tidemark.size("pool", first * MIB)
    tidemark.size("data store", second * MIB)
    time.sleep(0.8)


if len(sys.argv) > 2:
    print(flush=True)
    input()
with tidemark.span("all\nof it"):
    for sizes in SIZES[sys.argv[1]]:
        report(*sizes)
tidemark.mark("done")
