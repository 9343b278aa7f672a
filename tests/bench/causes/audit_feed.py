"""Writes an audit event as JSON for each delivery."""
import os
import time
from dataclasses import dataclass

import ujson


@dataclass
class Address:
    street: str
    number: int
    town: str

    def __str__(self):
        return f"{self.street} {self.number}, {self.town}"


def publish(feed, delivery):
    event = {"delivery": delivery, "to": Address("Königstraße", delivery % 200, "Düsseldorf")}
    feed.write(ujson.dumps(event, default=str) + "\n")


def main():
    end, delivery = time.monotonic() + float(os.environ["SECS"]), 0
    with open(os.devnull, "w") as feed:
        while time.monotonic() < end:
            for _ in range(120):
                delivery += 1
                publish(feed, delivery)
            time.sleep(0.05)


main()
