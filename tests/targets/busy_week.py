"""For as many seconds as it is told, a supervisor whose workers start threads and brief forks, and are restarted."""
import json
import os
import sys
import threading
import time


def job(number):
    exec(compile("json.loads(json.dumps(list(range(2000))))", f"<job {number}>", "exec"), {"json": json})


def work(until):
    while time.monotonic() < until:
        for _ in range(5):
            thread = threading.Thread(target=job, args=(time.monotonic_ns(),))
            thread.start()
            thread.join()
        if os.fork() == 0:
            time.sleep(0.2)
            os._exit(0)
        os.wait()


end = time.monotonic() + float(sys.argv[1])
while time.monotonic() < end:
    for _ in range(2):
        if os.fork() == 0:
            work(time.monotonic() + 15)
            os._exit(0)
    os.wait()
    os.wait()
