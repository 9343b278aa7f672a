"""Python programs with known objects. The first argument names one; each says "ready" and waits for a line."""
import array
import asyncio
import collections
import functools
import gc
import io
import json
import os
import queue
import random
import sys
import threading
import time
import xml.etree.ElementTree

import numpy

MIB = 1 << 20
CHILD = xml.etree.ElementTree.Element("child")


def pause(text="ready"):
    print(text, flush=True)
    sys.stdin.readline()


class Task:
    def __init__(self, number):
        self.number = number


class Slotted:
    __slots__ = ("left", "right")


class Cycle:
    pass


class Registry:
    items = []


class Holder:
    pass


def counting(n):
    yield n


Point = collections.namedtuple("Point", "x y")
pool = Holder()
pool.done = []


def element(children):
    parent = xml.etree.ElementTree.Element("parent")
    parent.extend([CHILD] * children)
    return parent


def known():
    """Says how many objects of each type it added, and what sys.getsizeof makes of them."""
    global kept
    makers = {
        "Task": lambda i: Task(None), "Slotted": lambda i: Slotted(), "Point": lambda i: Point(None, None),
        "str": lambda i: ("x", "é", "€", "😀")[i % 4] * (i % 50) + f"{i}-", "bytes": lambda i: bytes(2 + i % 600),
        "int": lambda i: (i + 5000) ** (1 + i % 9), "float": lambda i: i + 0.5,
        "tuple": lambda i: (None,) * (2 + i % 9),
        "list": lambda i: [None] * (i % 40), "dict": lambda i: dict.fromkeys(range(i % 30)),
        "set": lambda i: set(range(i % 30)), "bytearray": lambda i: bytearray(1 + i % 300),
        "collections.deque": lambda i: collections.deque([None] * (i % 200)), "generator": lambda i: counting(None),
        "collections.OrderedDict": lambda i: collections.OrderedDict.fromkeys(range(i % 30)),
        "xml.etree.ElementTree.Element": lambda i: element(i % 12),
        "array.array": lambda i: array.array("d", range(i % 99)),
        "numpy.ndarray": lambda i: numpy.ones((3, i % 50), "f4") if i % 2 else kept[-1][-1].T if i else numpy.ones(9),
    }
    kept = [[make(1)] for make in makers.values()]
    gc.collect()
    gc.disable()
    pause()
    added = {}
    for name, make in makers.items():
        kept.append([])
        for i in range(10_000):
            kept[-1].append(make(i))
        added[name] = [10_000, sum(map(sys.getsizeof, kept[-1]))]
        if name == "list":
            added[name][1] += len(makers) * sys.getsizeof(kept[-1])
        if name == "Slotted":
            gc.freeze()
    for _ in range(700):
        garbage = Cycle()
        garbage.me = garbage
    added["Cycle"] = [700, 700 * sys.getsizeof(garbage)]
    if sys.version_info < (3, 11):  # Every instance has a dict of its own.
        added["dict"][0] += 10_700
        added["dict"][1] += 10_700 * sys.getsizeof(garbage.__dict__)
    pause(json.dumps(added))


def owners():
    global scheduler, first, second, one, other, chain
    scheduler = Holder()
    scheduler.config = Slotted()
    scheduler.config.left = {i: bytes(1000) for i in range(3000)}
    scheduler.config.right = scheduler
    Registry.items.append(numpy.ones(4 * MIB, "u1")[::2])
    first = [bytes(MIB) for _ in range(5)]
    second = list(first)
    one = other = bytearray(6 * MIB)
    chain = None
    for _ in range(100_000):
        link = Slotted()
        link.left, chain = chain, link

    def work():
        borrowed = scheduler.config.left
        buffer = bytes(7 * MIB)
        pause()
        return buffer, borrowed

    worker = threading.Thread(target=work)
    worker.start()
    worker.join()


class Worker(threading.Thread):
    def run(self):
        self.done = [bytes(2 * MIB)]
        time.sleep(600)


async def session():
    backlog = bytes(10_000)
    await asyncio.sleep(600)
    return backlog


async def serve():
    server = Holder()
    server.sessions = [bytes(3 * MIB)]
    for _ in range(500):
        asyncio.get_running_loop().create_task(session())
    await asyncio.sleep(0)
    pause()


def tasks():
    """The standard library knows every thread and task, and two of its types hide what they hold."""
    global jobs, text, sought
    jobs, text, sought = queue.SimpleQueue(), io.StringIO(), io.StringIO("x" * MIB)
    for _ in range(20):
        jobs.put(bytes(MIB))
    text.write("x" * (8 * MIB))
    worker = Worker(daemon=True)
    worker.start()
    while not hasattr(worker, "done"):
        time.sleep(0.01)
    asyncio.run(serve())


@functools.lru_cache(maxsize=2048)
def parse(number):
    return bytes(8000) + bytes([number % 256])  # CACHED


def leaks():
    """The cache fills at once. Then 1000 tasks leak every 50 ms, each with a small object in it."""
    global grid
    for number in range(3000):
        parse(number)
    grid = numpy.zeros(3 * MIB, "u1")  # NUMPY
    pause()
    start = time.monotonic()
    for tick in range(100):
        for number in range(1000):
            pool.done.append(Task(b"x" * (300 + number % 2)))  # LEAKED
        time.sleep(max(0, start + tick / 20 - time.monotonic()))
    os._exit(0)


def forks():
    pool.done.extend(Task(str(number)) for number in range(200_000))
    if os.fork() == 0:
        pause(os.getpid())
        os._exit(0)
    os.wait()


def churns():
    """Never holds more than 40 MiB of objects."""
    def churn(heap):
        for turn in range(sys.maxsize):
            size = random.randrange(300)
            heap[turn % 300] = random.choice([
                lambda: [Task(str(i)) for i in range(size)], lambda: {str(i): (i, [i]) for i in range(size)},
                lambda: collections.deque(range(size * 5)), lambda: {i + 0.5 for i in range(size)},
                lambda: numpy.ones(size * 50), lambda: type("Made", (), {"x": bytes(size * 99)})(),
                lambda: [counting(i) for i in range(size // 4)], lambda: eval(f"lambda: {turn}"),
            ])()
            if turn % 2000 == 0:
                heap.clear()
                gc.collect()

    for _ in range(2):
        threading.Thread(target=churn, args=({},), daemon=True).start()
    pause()


def resizes():
    """A dict whose 20,000 items stay, while its table moves to a new mapping many times a second."""
    def churn():
        for turn in range(sys.maxsize):
            pool.done[-1 - turn] = None
            del pool.done[-1 - turn]
            if turn % 2000 == 0:
                time.sleep(0.002)

    pool.done = {n: bytes(1000) for n in range(20000)}
    threading.Thread(target=churn, daemon=True).start()
    pause()


def static_code():
    """Maps the address that the reference counts of 3.11's static objects look like, and counts its functions' code."""
    import ctypes
    import mmap
    import types
    fixed_unless_taken = 0x100000
    ctypes.CDLL(None).mmap(ctypes.c_void_p(1_000_000_000 & -mmap.PAGESIZE), mmap.PAGESIZE,
                           mmap.PROT_READ | mmap.PROT_WRITE,
                           mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | fixed_unless_taken, -1, 0)
    seen = set()
    waiting = [each.__code__ for each in gc.get_objects() if isinstance(each, types.FunctionType)]
    while waiting:
        seen.add(id(waiting[-1]))
        waiting.extend(each for each in waiting.pop().co_consts if isinstance(each, types.CodeType))
    pause(len(seen))


def many():
    """2.5 million objects. With a second argument, it times Pympler on them."""
    pool.done.extend(Task({"name": str(n), "size": n + 0.5, "tags": [None]}) for n in range(500_000))
    if sys.argv[2:]:
        from pympler import muppy, summary
        start = time.monotonic()
        summary.summarize(muppy.get_objects())
        print(time.monotonic() - start)
    else:
        pause()


globals()[sys.argv[1]]()
