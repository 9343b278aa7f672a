"""A job with no leak. Its peak is four tables at once, two of which it no longer needs."""
import calendar
import time
from typing import Any

import numpy as np
import pandas as pd  # type: ignore


def load(rows: int) -> Any:
    random = np.random.default_rng(0)
    sales = pd.DataFrame(random.random((rows, 12)), columns=calendar.month_abbr[1:])
    sales["shop"] = random.integers(0, 500, rows)
    return sales


def standardise(sales: Any) -> Any:
    figures = sales.drop(columns="shop").to_numpy(copy=True)
    time.sleep(1)
    scores = (figures - figures.mean(axis=0)) / figures.std(axis=0)
    time.sleep(1)
    return scores.sum(axis=1)


def main() -> None:
    raw = load(2_000_000)
    time.sleep(1.5)
    valid = raw[raw["Jan"] > 0.1]
    time.sleep(1.5)
    totals = standardise(valid)
    time.sleep(1.5)
    print(totals.max())


main()
time.sleep(1)
