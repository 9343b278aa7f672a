"""Loaded into Airflow's scheduler as sitecustomize.

gc.freeze matters once a worker makes a full collection, which takes more tasks than a short recording has. So each
worker makes one as it starts its fifth task.
"""
import gc
import os

scheduler = os.getpid()
tasks = 0


def before_task() -> None:
    global tasks
    if os.getppid() == scheduler:
        tasks += 1
        if tasks == 5:
            gc.collect()


os.register_at_fork(before=before_task)
if os.environ["GC_FREEZE"] == "unfrozen":
    gc.freeze = lambda: None
