"""A child that warms up and then grows with every cycle, as a profiler's does."""
import os
import signal
import time

signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
tables = []
for _ in range(10):
    tables.append(b"." * (3 << 20))
    time.sleep(0.1)
symbols = []
while True:
    symbols.append(b"." * (400 << 10))
    time.sleep(0.1)
