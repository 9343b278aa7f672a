"""Workers that allocate nothing, yet fill the host: reading an object changes its reference count."""
import os
import time

CATALOGUE = [{"id": number, "name": f"task-{number}"} for number in range(300_000)]


def work() -> None:
    time.sleep(4)
    for start in range(0, len(CATALOGUE), 800):
        for task in CATALOGUE[start:start + 800]:
            len(task["name"].__str__()) + hash(task["id"])
        time.sleep(0.1)
    os._exit(0)


for _ in range(3):
    if os.fork() == 0:
        work()
for _ in range(3):
    os.wait()
os._exit(0)
