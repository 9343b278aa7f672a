"""A healthy job that asks for far more than it touches. The difference is not in swap: it was never there."""
import mmap
import os
import time

time.sleep(2)
matrix = mmap.mmap(-1, 1 << 30, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
matrix.madvise(mmap.MADV_NOHUGEPAGE)
for row in range(50):
    matrix[row << 24:(row << 24) + (2 << 20)] = b"." * (2 << 20)
    time.sleep(0.1)
time.sleep(10)
os._exit(0)
