"""Serves 600 requests in 6 s, and keeps a record of each unless the file that it is given exists."""
import os
import sys
import time

TRAIL = {"tenants": {"acme": []}}


def record(number, fixed):
    entries = TRAIL["tenants"]["acme"]
    entries.append(str(number) * 10_000)  # KEPT
    if fixed:
        del entries[:-5]


for request in range(100, 700):
    record(request, os.path.exists(sys.argv[1]))
    time.sleep(0.01)
