"""A job in stages with no leak. It keeps all of them, frees each when it is done with it, or is killed at its peak."""
import os
import signal
import sys
import time

import numpy as np

MIB = 1 << 20


def arrays(how):
    raw = np.ones(120 * MIB // 8)  # RAW
    time.sleep(1.2)
    scaled = raw[: 80 * MIB // 8] * 2  # SCALED
    if how == "freeing":
        del raw
    time.sleep(1.2)
    labels = np.ones(50 * MIB, dtype=np.uint8)  # LABELS
    time.sleep(1.5)
    if how == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    return scaled.sum() + labels.sum()


arrays(sys.argv[1])
time.sleep(0.5)
