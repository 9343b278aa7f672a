"""Holds a million small objects, and beats for 3 s."""
import os
import time

ROWS = [(row + 0.5,) for row in range(500_000)]
with open(os.environ["BEATS"], "w", buffering=1) as beats:
    for _ in range(300):
        print(os.getpid(), file=beats)
        time.sleep(0.01)
print(len(ROWS))
