"""Four idle tasks, again and again, so that the LocalExecutor's workers always have something to do."""
import datetime
import time

from airflow.sdk import DAG, task  # type: ignore[import]


def wait() -> None:
    time.sleep(10)


with DAG("busy", schedule="@continuous", start_date=datetime.datetime(2025, 1, 1), max_active_runs=1) as dag:
    for number in range(4):
        task(task_id=f"wait_{number}")(wait)()
