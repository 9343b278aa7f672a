"""Converts the times of sensors' readings to UTC. Each sensor reports how far its clock is off."""
import os
import time
from datetime import datetime

from dateutil import tz


def to_utc(reading):
    zone = tz.tzoffset(reading["sensor"], reading["clock_error"])
    return datetime.fromisoformat(reading["time"]).replace(tzinfo=zone).astimezone(tz.UTC)


def main():
    end, n = time.monotonic() + float(os.environ["SECS"]), 0
    while time.monotonic() < end:
        for _ in range(40):
            n += 1
            to_utc({"sensor": f"sensor-{n % 5003}", "clock_error": n % 601 - 300, "time": "2024-03-01T12:00:00"})
        time.sleep(0.05)


main()
