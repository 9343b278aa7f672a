"""What the benchmarks share."""
import contextlib
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import time

BUILD = os.path.abspath(sys.argv[1])
TARGETS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "..", "targets")
TIDEMARK = f"{BUILD}/bin/tidemark"
MODEL = f"{BUILD}/tests/bench_model"
MPROF = ["/usr/bin/python3", "-m", "mprof"]
MIB = 1 << 20


def run(command):
    return subprocess.run(command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def numbers(command):
    return [float(word) for word in run(command).stdout.split()]


def recorded(command, *options):
    return [TIDEMARK, "run", "-q", "--force", "-o", "run.tidemark", *options, "--", *command]


def attached(pid, *options):
    return [TIDEMARK, "attach", "-q", "--force", "-o", "run.tidemark", *options, str(pid)]


def report():
    return json.loads(run([TIDEMARK, "report", "run.tidemark", "--json"]).stdout)


def query(sql):
    with contextlib.closing(sqlite3.connect("run.tidemark")) as file:
        return file.execute(sql).fetchall()


def at_last_census(columns, group):
    return query(f"SELECT {columns} FROM holdings WHERE time_s = (SELECT max(time_s) FROM holdings) GROUP BY {group}")


def census_cost(pid, length=6):
    """Attaches. Returns the recorder's CPU time for each census, all its other work included, and its peak RSS."""
    recorder = subprocess.Popen(attached(pid, "--duration", str(length)))
    usage = os.wait4(recorder.pid, 0)[2]
    return (usage.ru_utime + usage.ru_stime) / query("SELECT count(*) FROM census")[0][0], usage.ru_maxrss * 1024


def row(name, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{name:<50} {figure:<58} {target:<26} {verdict}", flush=True)


def seconds(command):
    start = time.monotonic()
    run(command)
    return time.monotonic() - start


def interleaved(commands, rounds=5):
    """Median wall times. Taking turns spreads the machine's moods evenly."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


@contextlib.contextmanager
def running(command, says_ready=True):
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
    try:
        if says_ready:
            process.stdout.readline()
        yield process
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def ask(program, line=""):
    """Its answer to a line of input, which begins with its longest stall since the last, in seconds."""
    program.stdin.write(f"{line}\n".encode())
    program.stdin.flush()
    return [float(word) for word in program.stdout.readline().split()]


def stall(program, line=""):
    return f"{1000 * ask(program, line)[0]:.0f} ms"


def steady_cost(command, length=10, settling=3):
    """The share of a core that a command uses once it has started up, and its peak RSS."""
    def used():
        tasks = f"/proc/{process.pid}/task"
        return sum(int(open(f"{tasks}/{task}/schedstat").read().split()[0]) for task in os.listdir(tasks)) / 1e9

    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    time.sleep(settling)
    before = used()
    time.sleep(length)
    share = (used() - before) / length
    with open(f"/proc/{process.pid}/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM")) * 1024
    process.terminate()
    process.wait()
    return share, peak
