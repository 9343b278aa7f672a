"""A service that says what it does, through the helper and in its log."""
import logging
import sys
import time

import tidemark

MIB = 1 << 20
KEPT = []
TENANTS = {}


def uneven():
    """Keeps 64 KiB for each request, which come in bursts. It ends in a lull."""
    for requests, lull in [(250, 1.0), (60, 1.5), (400, 3.0)]:
        for _ in range(requests):
            KEPT.append(b"." * (64 << 10))
            tidemark.count("requests")
            time.sleep(0.004)
        time.sleep(lull)


def spans():
    """Each span is over long before the next reading."""
    for _ in range(10):
        with tidemark.span("upload"):
            KEPT.append(b"." * (2 * MIB))  # UPLOADED
        with tidemark.span("render"):
            page = b"." * (30 * MIB)
            del page
    time.sleep(0.5)


def logged():
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", filename=(sys.argv[2:] or [None])[0])
    for tick in range(60):
        logging.info("served %d", tick)
        if tick == 30:
            logging.info("loading tenant acme from postgres://app:hunter2hunter2@db/acme")
            TENANTS["acme"] = b"." * (40 * MIB)
        time.sleep(0.1)


globals()[sys.argv[1]]()
