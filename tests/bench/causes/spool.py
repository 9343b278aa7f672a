"""Checks whether each incoming upload is already in the spool."""
import hashlib
import os
import time
from pathlib import Path

SPOOL = Path("spool")


def blob_name(n):
    return hashlib.sha256(str(n).encode()).hexdigest()


def already_stored(n):
    return (SPOOL / "blobs" / (blob_name(n) + ".bin")).exists()


def main():
    end, n = time.monotonic() + float(os.environ["SECS"]), 0
    while time.monotonic() < end:
        for _ in range(50):
            n += 1
            already_stored(n)
        time.sleep(0.05)


main()
