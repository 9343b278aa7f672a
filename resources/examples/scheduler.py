"""A scheduler that keeps its finished tasks, beside a cache that fills and a journal that is flushed."""
import functools
import os
import time


class Task:
    def __init__(self, number: int) -> None:
        self.log = b"." * (900 + number % 200)


class Pool:
    def __init__(self) -> None:
        self.done: list[Task] = []
        self.journal: list[bytes] = []


@functools.lru_cache(maxsize=2048)
def parse(number: int) -> bytes:
    return b"." * (8000 + number % 2)


def cycle(tick: int) -> None:
    for number in range(tick * 100, tick * 100 + 100):
        parse(number)
        pool.done.append(Task(number))
    if tick % 80 == 30:
        pool.journal.append(b"." * ((6 << 20) + tick * 1000))
    if tick % 80 == 70:
        pool.journal.clear()


pool = Pool()
for count in range(400):
    cycle(count)
    time.sleep(0.1)
os._exit(0)
