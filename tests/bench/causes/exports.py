"""Exports the result of each query, with a row class that is made from its columns."""
import os
import time

import attr

COLUMNS = [f"{table}_{column}" for table in ("order", "buyer", "seller", "carrier", "depot", "payment")
           for column in ("id", "name", "street", "town", "country", "created", "changed", "state")]


def export(rows):
    row_class = attr.make_class("Row", COLUMNS, frozen=True)
    return [attr.asdict(row_class(*row)) for row in rows]


def main():
    end = time.monotonic() + float(os.environ["SECS"])
    while time.monotonic() < end:
        export([range(len(COLUMNS))] * 3)
        time.sleep(0.07)


main()
