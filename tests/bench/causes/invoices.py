"""Renders an invoice for each order, from fields of several types."""
import os
import time
from decimal import Decimal
from functools import singledispatchmethod


class Invoice:
    def __init__(self, number):
        self.number = number
        self.lines = []

    @singledispatchmethod
    def add(self, value):
        self.lines.append(f"{self.number}: {value}")

    @add.register
    def _(self, value: Decimal):
        self.lines.append(f"{self.number}: EUR {value:.2f}")


def render(number):
    invoice = Invoice(number)
    for item in range(5):
        invoice.add(f"Article {item}")
        invoice.add(Decimal(number) / 7)
    return "\n".join(invoice.lines)


def main():
    end, number = time.monotonic() + float(os.environ["SECS"]), 0
    while time.monotonic() < end:
        for _ in range(8):
            number += 1
            render(number)
        time.sleep(0.05)


main()
