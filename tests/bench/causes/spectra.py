"""Sums each burst of spectra from a receiver, and finds its strongest channel."""
import os
import time

import numpy as np

CHANNELS = 512


def strongest(burst):
    total = np.empty(CHANNELS)
    burst.sum(axis=0, out=total)
    return total.argmax()


def main():
    receiver = np.random.default_rng(1)
    end = time.monotonic() + float(os.environ["SECS"])
    while time.monotonic() < end:
        for _ in range(4):
            strongest(receiver.random((16, CHANNELS)))
        time.sleep(0.05)


main()
