"""One replica of a service: healthy, with a large cache, or leaking. It runs for four seconds."""
import sys
import time

TABLE = [bytes([1]) * 1000 for _ in range(20_000)]
CACHE = {key: bytes([1]) * 1000 for key in range(40_000 if sys.argv[1] == "cache" else 0)}
SESSIONS = []
for _ in range(200):
    if sys.argv[1] == "leak":
        SESSIONS.extend(bytes([1]) * 1000 for _ in range(100))
    time.sleep(0.02)
