"""Forks as many workers as it is told, twenty at a time, each of which only sleeps for a quarter of a second."""
import asyncio  # noqa: F401
import http.server  # noqa: F401
import os
import sys
import time
import unittest  # noqa: F401

for _ in range(int(sys.argv[1]) // 20):
    for _ in range(20):
        if os.fork() == 0:
            time.sleep(0.25)
            os._exit(0)
    for _ in range(20):
        os.wait()
