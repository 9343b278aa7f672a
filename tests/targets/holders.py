"""Leaks whose holder and line lie deep, and growth that is bounded. Usage: holders.py NAME"""
import collections
import functools
import json
import sys
import time

STATE = {"catalog": [str(i) for i in range(20000)], "tenants": {"acme": {"inflight": {}, "config": {}}}}
RECENT = collections.deque(maxlen=4000)
LAST_ERROR = ConnectionError()
TEXT = json.dumps("x" * 50000)


def nested(n):
    STATE["tenants"]["acme"]["inflight"][f"secret-{n}"] = json.loads(TEXT)  # DECODED


def deque(n):
    RECENT.append(b"x" * (50000 + n % 2))


@functools.lru_cache(maxsize=4000)
def cache(n):
    return b"x" * (50000 + n % 2)


def traceback(n):
    payload = b"x" * (50000 + n % 2)
    try:
        raise LAST_ERROR
    except ConnectionError:
        return len(payload)


started = time.monotonic()
for number in range(500):
    globals()[sys.argv[1]](number)
    time.sleep(max(0, started + number / 100 - time.monotonic()))
