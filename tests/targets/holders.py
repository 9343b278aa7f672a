"""Leaks whose holder and line lie deep, and growth that is bounded. Usage: holders.py NAME"""
import asyncio
import atexit
import collections
import ctypes
import functools
import gc
import json
import sqlite3
import sys
import threading
import time
import types
import xml.etree.ElementTree

from bus import SUBSCRIBERS

STATE = {"catalog": [str(i) for i in range(20000)], "tenants": {"acme": {"inflight": {}, "config": {}}}}
RECENT = collections.deque(maxlen=4000)
LAST_ERROR = ConnectionError()
BUFFER = bytearray()
DATABASE = sqlite3.connect(":memory:")
CONTEXT = threading.local()
DOCUMENT = xml.etree.ElementTree.Element("feed")
SHARDS = (types.SimpleNamespace(rows=[]), types.SimpleNamespace(rows=[]))
ORDERS = []
AUDIT = []
MODELS = []
TITLES = []
LIBC = ctypes.CDLL(None)
TEXT = json.dumps("x" * 50000)


def nested(n):
    STATE["tenants"]["acme"]["inflight"][f"secret-{n}"] = json.loads(TEXT)  # DECODED


def deque(n):
    RECENT.append(b"x" * (50000 + n % 2))


@functools.lru_cache(maxsize=4000)
def cache(n):
    return b"x" * (50000 + n % 2)


def traceback(n):
    payload = b"x" * (50000 + n % 2)
    try:
        raise LAST_ERROR
    except ConnectionError:
        return len(payload)


def imported(n):
    SUBSCRIBERS.append(b"x" * (50000 + n % 2))


def buffer(n):
    BUFFER.extend(b"x" * 50000)


def callbacks(n):
    atexit.register(len, b"x" * (50000 + n % 2))


def rows(n):
    DATABASE.execute("CREATE TABLE IF NOT EXISTS seen(body)")
    DATABASE.execute("INSERT INTO seen VALUES(?)", [TEXT])


def context(n):
    CONTEXT.__dict__.setdefault("queries", []).append(b"x" * (50000 + n % 2))


def elements(n):
    xml.etree.ElementTree.SubElement(DOCUMENT, "item", {"body": "x" * (50000 + n % 2)})


def shards(n):
    SHARDS[n % 2].rows.append(b"x" * (50000 + n % 2))


def twice(n):
    ORDERS.append(b"x" * (15000 + n % 2))  # HEADER
    ORDERS.append(b"x" * (45000 + n % 2))  # BODY
    AUDIT.append(b"x" * (40000 + n % 2))  # AUDITED


def remembering():
    seen = []
    return lambda item: seen.append(item)


remember = remembering()


def closure(n):
    remember(b"x" * (50000 + n % 2))


def classes(n):
    MODELS.append(type(f"Model{n}", (), {"schema": b"x" * (50000 + n % 2)}))


def trees(n):
    from lxml import etree
    TITLES.append(etree.fromstring("<feed>" + "<item>text</item>" * 200 + "</feed>").xpath("item/text()")[0])


def references(n):
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(b"x" * (50000 + n % 2)))


def extension(n):
    ctypes.pythonapi.PyBytes_FromStringAndSize(TEXT.encode(), ctypes.c_ssize_t(50000))


def lost(n):
    LIBC.strdup(TEXT.encode())


@functools.lru_cache(maxsize=100)
def recent(n):
    return [n]


def turnover(n):
    """The lists that the cache drops are used again at once, for ones that lead to a local's memory."""
    ledger = [b"x" * (1000 + i % 2) for i in range(10_000)]
    passing = collections.deque(maxlen=50)
    while time.monotonic() < started + 4:
        n += 1
        recent(n)
        passing.append([ledger])
        time.sleep(0.0002)
    sys.exit()


def scratch():
    return len([{"pair": (i, i / 2)} for i in range(300)])  # TEMPORARY


def recycled(n):
    scratch()
    for i in range(100):
        ORDERS.append({"pair": (i, i / 2)})  # REUSED


def futures(n):
    """A global's futures lead to the event loop, and from there to all that runs."""
    async def serve():
        hub = types.SimpleNamespace(backlog=[])
        await asyncio.start_server(lambda *streams: hub, "127.0.0.1", 0)
        for i in range(400):
            AUDIT.append(asyncio.get_running_loop().create_future())
            hub.backlog.append(b"x" * (50000 + i % 2))
            await asyncio.sleep(0.01)
    asyncio.run(serve())
    sys.exit()


class Connection:
    def __init__(self):
        self.closed = {0: bytes(500000)}  # Large enough for a name, however little work gets done.

    def work(self):
        total = sum(part for part in (2 * i for i in range(2000)))
        self.closed[len(self.closed)] = bytes(200 + total % 2)

    async def request(self):
        await asyncio.sleep(0)
        self.work()


def busy(n):
    """Whenever it is read, it is within a generator, and in a method of one of the two holders."""
    channel = types.SimpleNamespace(client=Connection(), server=Connection())
    while time.monotonic() < started + 60:
        channel.client.work()
        channel.server.work()
    sys.exit()


def awaiting(n):
    async def serve():
        channel = types.SimpleNamespace(client=Connection(), server=Connection())
        while time.monotonic() < started + 60:
            await channel.client.request()
            await asyncio.create_task(channel.server.request())
    asyncio.run(serve())
    sys.exit()


def hidden(n):
    """NumPy's arrays do not show their references to the collector, so it never frees these cycles."""
    import numpy
    cells = numpy.empty(1, object)
    cells[0] = [cells, b"x" * (50000 + n % 2)]


def cycles(n):
    gc.disable()
    ring = [b"x" * (50000 + n % 2)]
    ring.append(ring)


def lists(n):
    ORDERS.append([str(i) * 20 for i in range(400)])


def wait(n):
    payload = b"x" * (500000 + n % 2)
    time.sleep(60)
    return len(payload)


def threads(n):
    if n % 10 == 0:
        threading.Thread(target=wait, args=[n], daemon=True).start()


started = time.monotonic()
for number in range(500):
    globals()[sys.argv[1]](number)
    time.sleep(max(0, started + number / 100 - time.monotonic()))
