"""Jobs whose peaks have several lines. Usage: jobs.py numpy|pandas|plain"""
import collections
import json
import sys


def numpy():
    import numpy as np
    points = np.random.default_rng(0).random((4_000_000, 8))
    centred = points - points.mean(axis=0)
    order = np.argsort(centred[:, 0])
    halves = centred[order].astype(np.float32)
    return np.concatenate([halves] * 3).sum()


def pandas():
    import numpy as np
    import pandas as pd
    random = np.random.default_rng(0)
    orders = pd.DataFrame(random.random((2_000_000, 8)), columns=list("abcdefgh"))
    orders["shop"] = random.integers(0, 1000, len(orders))
    orders["label"] = [f"order {number}" for number in range(len(orders))]
    means = orders.groupby("shop")[list("abcdefgh")].mean()
    wide = orders.join(means, on="shop", rsuffix="_mean")
    return wide.sort_values("a").iloc[0]


def plain():
    rows = [{"id": n, "user": f"user{n % 50_000}", "text": f"word{n} " * 8} for n in range(500_000)]
    texts = collections.defaultdict(list)
    for row in rows:
        texts[row["user"]].append(row["text"].upper())
    return len(json.dumps(texts))


globals()[sys.argv[1]]()
