"""For as many seconds as it is told, runs each job on a new thread, as code with a new file name."""
import sys
import threading
import time

end = time.monotonic() + float(sys.argv[1])
job = 0
while time.monotonic() < end:
    for _ in range(20):
        job += 1
        code = compile("block = bytes(1 << 20); time.sleep(0.01)", f"<job {job}>", "exec")
        threading.Thread(target=exec, args=(code, {"time": time})).start()
    time.sleep(0.05)
