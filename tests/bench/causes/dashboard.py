"""Answers a dashboard's polls with the last few minutes of prices."""
import os
import time

import numpy as np
import pandas as pd


def recent_prices(market):
    times = pd.date_range(end=pd.Timestamp.now("UTC"), periods=240, freq="s")
    return pd.DataFrame({"time": times, "price": 100 + market.normal(size=len(times)).cumsum()})


def answer(market):
    return recent_prices(market).to_json(orient="records", date_format="iso")


def main():
    market = np.random.default_rng(1)
    end = time.monotonic() + float(os.environ["SECS"])
    while time.monotonic() < end:
        answer(market)
        time.sleep(0.05)


main()
