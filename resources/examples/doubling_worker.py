"""A worker's buffer doubles with its messages and is never given back, until an allocation fails."""
import os
import resource
import time


def serve() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (450 << 20, 450 << 20))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    buffer = bytearray(8 << 20)
    try:
        while True:
            time.sleep(14 if len(buffer) == 256 << 20 else 0.7)
            buffer *= 2
    except MemoryError:
        time.sleep(0.3)
        os.abort()


time.sleep(1)
if os.fork() == 0:
    serve()
os.wait()
time.sleep(3)
os._exit(0)
