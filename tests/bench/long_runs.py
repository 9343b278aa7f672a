"""Programs and files that make the cost grow with time, each at its usual size and at ten times that."""
import json
import os
import random
import subprocess

from measuring import (BUILD, MIB, TARGETS, TIDEMARK, attached, interleaved, numbers, recorded, row, run, running,
                       seconds)
from viewer import WINDOW

PYTHON = "/usr/bin/python3"


def peak_of(command):
    """The peak RSS of the command or of a child, whichever is higher."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return os.wait4(process.pid, 0)[2].ru_maxrss * 1024


def watched(command):
    """Records a recorder, and returns the report on it."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as recorder:
        with open("recorder.csv", "w") as log:
            log.write("time_s,rss_kb\n")
            for second in range(1 << 30):
                with open(f"/proc/{recorder.pid}/status") as status:
                    log.writelines(f"{second},{line.split()[1]}\n" for line in status if line.startswith("VmRSS"))
                try:
                    recorder.wait(1)
                    break
                except subprocess.TimeoutExpired:
                    continue
    return json.loads(run([TIDEMARK, "report", "recorder.csv", "--json"]).stdout)


def forks():
    sizes = []
    for count in 1000, 10_000:
        command = recorded([PYTHON, f"{TARGETS}/fork_churn.py", str(count)], "--no-objects")
        command.remove("-q")
        memory = peak_of(command)
        sizes.append(os.path.getsize("run.tidemark"))
        reading = peak_of([TIDEMARK, "report", "run.tidemark"])
        row(f"{count:,} brief forks, with the summary", f"{memory / MIB:.0f} MiB", "under 50 MiB", memory < 50 * MIB)
        row("  report", f"{reading / MIB:.0f} MiB", "under 150 MiB", reading < 150 * MIB)
    each = (sizes[1] - sizes[0]) / 9000
    row("  the file", f"{each:.0f} bytes for each further fork", "200 bytes", each <= 200)


def fresh_code():
    verdict = watched(recorded([PYTHON, f"{TARGETS}/fresh_code.py", "120"]))["verdict"]
    row("The recorder, under 400 new threads a second", verdict["summary"][:58], "flat", not verdict["growing"])


def large_files():
    for count in 1_000_000, 10_000_000:
        with open("large.csv", "w") as table:
            table.write("time_ms,rss_kb\n")
            table.writelines(f"{100 * i},{100_000 + i * 7919 % 1000 * 4}\n" for i in range(count))
        importing = peak_of([TIDEMARK, "import", "large.csv", "--force", "-o", "run.tidemark"])
        reading = peak_of([TIDEMARK, "report", "run.tidemark"])
        writing = max(peak_of([TIDEMARK, "export", "run.tidemark", "--format", name]) for name in ("trace", "csv"))
        row(f"Importing {count:,} rows", f"{importing / MIB:.0f} MiB", "flat", importing < 50 * MIB)
        row("  exporting them", f"{writing / MIB:.0f} MiB; report {reading / MIB:.0f} MiB", "1.5 times report",
            writing < 1.5 * reading)


def native():
    with running([f"{BUILD}/tests/ledger", "many"]) as target:
        recorder = subprocess.Popen(attached(target.pid, "--objects", "--duration", "6"))
        usage = os.wait4(recorder.pid, 0)[2]
    query = "SELECT count(DISTINCT time_s) FROM holdings"
    each = (usage.ru_utime + usage.ru_stime) / int(run(["sqlite3", "run.tidemark", query]).stdout)
    row("A native census of four million blocks", f"{each:.2f} s of CPU, in {usage.ru_maxrss / 1024:.0f} MiB", "2 s",
        each < 2)


def week():
    """An hour, or SOAK_SECONDS, with stacks and objects."""
    length = int(os.environ.get("SOAK_SECONDS", 3600))
    report = watched(recorded([PYTHON, f"{TARGETS}/busy_week.py", str(length)], "--objects"))
    verdict, size = report["verdict"], os.path.getsize("run.tidemark")
    row("The recorder's verdict on itself", verdict["summary"], "steady", verdict["state"] == "steady")
    processes = run(["sqlite3", "run.tidemark", "SELECT count(*) FROM processes"]).stdout.strip()
    row(f"  the file, with {processes} processes", f"{size / 1e6:.0f} MB")
    opening = [TIDEMARK, "report", "run.tidemark"]
    row("  its report", f"{seconds(opening):.1f} s, in {peak_of(opening) / MIB:.0f} MiB")


def simulated(days):
    """The soak's service, as a recorder sends it to another machine, given to the store over and over."""
    requests, held_open = os.pipe()
    with open("soak.stream", "wb") as stream:
        command = recorded([PYTHON, f"{TARGETS}/busy_week.py", "70"], "--objects", "--served",
                           f"{requests}:{stream.fileno()}")
        subprocess.run(command, check=True, pass_fds=(requests, stream.fileno()))
    os.close(requests)
    os.close(held_open)
    run([f"{BUILD}/tests/bench_months", "soak.stream", "run.tidemark", str(days)])
    opening = [TIDEMARK, "report", "run.tidemark"]
    [took], memory = interleaved([opening], rounds=3), peak_of(opening)
    row(f"{days} days of the soak's service, in {os.path.getsize('run.tidemark') / MIB:.0f} MiB",
        f"report in {took:.1f} s and {memory / MIB:.0f} MiB", "2 s and 150 MiB", took <= 2 and memory <= 150 * MIB)
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = os.getcwd()
    pictured, analysed, _, frame, usual, longest = numbers([*WINDOW, "run.tidemark"])
    row("  on screen", f"in {pictured:.2f} s; the verdict in {analysed:.1f} s", "0.5 s", pictured <= 0.5)
    closely = f"read closely in {usual * 1e3:.0f} ms, at worst {longest * 1e3:.0f}"
    row("  a zoom", f"drawn in {frame * 1e3:.0f} ms; {closely}", "100 ms", longest <= 0.1)


def month():
    simulated(30)


def ten_months():
    simulated(300)


def fleet():
    with open("fleet.csv", "w") as table:
        random.seed(1)
        levels = [random.gauss(400, 9) for _ in range(500)]
        table.write("minute," + ",".join(f"api-{replica:03}" for replica in range(500)) + "\n")
        table.writelines(f"{minute}," + ",".join(f"{random.gauss(level, 2):.1f} MiB" for level in levels) + "\n"
                         for minute in range(1440))
    opening = [TIDEMARK, "report", "fleet.csv"]
    row("A day of 500 replicas in one table",
        f"report in {seconds(opening):.1f} s and {peak_of(opening) / MIB:.0f} MiB")


BENCHMARKS = forks, fresh_code, large_files, native, month, fleet
ONLY_BY_NAME = week, ten_months
