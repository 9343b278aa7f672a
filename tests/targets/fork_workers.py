"""Forks two workers from a parent full of objects. Each prints its PID and how much its private memory grew."""
import gc
import os
import sys
import time


def private_bytes():
    with open("/proc/self/smaps") as smaps:
        return sum(int(line.split()[1]) for line in smaps if line.startswith("Private_Dirty")) * 1024


gc.disable()
data = [[i] for i in range(500_000)]
time.sleep(0.3)
for _ in range(2):
    if os.fork() == 0:
        time.sleep(0.5)
        if sys.argv[1] == "collect":
            gc.collect()
        elif sys.argv[1] == "read":
            sum(item[0] for item in data)
        else:
            fresh = b"x" * (60 << 20)
        time.sleep(2)
        os.write(1, f"{os.getpid()} {private_bytes()}\n".encode())
        os._exit(0)
os.wait()
os.wait()
os._exit(0)
