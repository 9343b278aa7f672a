"""Prepares the headers of each request for forwarding, without those that are for one hop only."""
import os
import time

from multidict import CIMultiDict

ONE_HOP = "Connection", "Keep-Alive", "Proxy-Authenticate", "Proxy-Authorization", "Transfer-Encoding", "Upgrade"


def forwarded(received):
    headers = CIMultiDict(received)
    for name in ONE_HOP:
        headers.pop(name, None)
    headers.add("Via", "1.1 proxy")
    return "".join(f"{name}: {value}\r\n" for name, value in headers.items())


def main():
    end, n = time.monotonic() + float(os.environ["SECS"]), 0
    while time.monotonic() < end:
        for _ in range(40):
            n += 1
            forwarded([("Host", "shop"), ("Connection", "close"), ("X-Request-Id", str(n))])
        time.sleep(0.05)


main()
