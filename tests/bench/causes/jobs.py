"""Runs jobs, and gives each its own metrics, which go out with its result."""
import os
import time

from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader


def run_job(number):
    reader = InMemoryMetricReader()
    provider = MeterProvider(metric_readers=[reader], shutdown_on_exit=False)
    rows = provider.get_meter("jobs").create_counter("rows")
    for table in "orders", "customers", "articles":
        rows.add(number % 100, {"table": table})
    result = reader.get_metrics_data()
    provider.shutdown()
    return result


def main():
    end, number = time.monotonic() + float(os.environ["SECS"]), 0
    while time.monotonic() < end:
        number += 1
        run_job(number)
        time.sleep(0.05)


main()
