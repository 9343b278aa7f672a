"""What the recorder costs, and the files that it writes."""
import os
import subprocess
import time

from measuring import BUILD, MIB, MODEL, MPROF, TARGETS, attached, numbers, report, row, running, steady_cost

SCRIPTED = f"{BUILD}/tests/scripted"


def rate():
    whole = report()
    return whole["processes"][0]["readings"] / whole["duration_s"]


def sampling():
    for count in 100, 150, 1500:
        with running([SCRIPTED, f"idlers={count - 1}", "ready", "input"]) as tree:
            ours, memory = steady_cost(attached(tree.pid, "--no-pss", *(["--no-objects"] if count == 100 else [])))
            if count == 150:
                tenth = ours
                continue
            peer, _ = steady_cost([*MPROF, "attach", "-M", "-o", f"{count}.dat", str(tree.pid)])
        with open(f"{count}.dat") as lines:
            times = [float(line.split()[2]) for line in lines if line.startswith("MEM") and line.endswith("\n")]
        peer_rate = (len(times) - 1) / (times[-1] - times[0])
        figure = f"{ours:.2%} of a core at {rate():.1f} Hz; mprof {peer:.1%} at {peer_rate:.1f} Hz"
        if count == 100:
            ratio = peer / peer_rate / (ours / rate())
            row("100 processes, no PSS", f"{figure}: 1/{ratio:.0f}", "1/20 for each reading", ratio >= 20)
        else:
            row("1,500 processes, no PSS", figure, "10 Hz on at most 10%", ours <= 0.1 and rate() > 9.9)
            row("  the recorder's memory", f"{memory / MIB:.1f} MiB", "under 30 MiB", memory < 30 * MIB)
            row("  against 150", f"{ours / tenth:.1f} times the CPU", "at most 10 times", ours <= 10 * tenth)
            size = os.path.getsize("run.tidemark") / count
            row("  the file", f"{size:.0f} bytes for each idle process, however long")


def single():
    with running([f"{BUILD}/tests/service", "1", "1000"], says_ready=False) as target:
        share, memory = steady_cost(attached(target.pid, "--no-objects"), settling=11)
        bare, _ = steady_cost(attached(target.pid, "--no-pss", "--no-objects"), settling=11)
        row("One growing process at 10 Hz", f"{bare:.2%} of a core; {share:.2%} and {memory / MIB:.1f} MiB with PSS",
            "under 0.2%", bare < 0.002)
        share, _ = steady_cost(attached(target.pid, "--interval", "1ms", "--no-objects"), length=4, settling=1)
        row("One growing process at 1 kHz", f"{rate():.0f} Hz on {share:.1%} of a core", "held", rate() > 990)


def budget():
    """Censuses start with 3 s in hand, which is no part of the long-run share."""
    script = f"import sys; sys.argv[1:] = ['many']; large = b'.' * (8 << 30); exec(open('{TARGETS}/objects.py').read())"
    with running(["/usr/bin/python3", "-c", script]) as target:
        bare, _ = steady_cost(attached(target.pid, "--no-pss", "--no-objects"), length=5)
        share, _ = steady_cost(attached(target.pid), length=300, settling=0)
    share -= 3 / 300
    row("PSS, mappings and census of an 8 GiB target", f"{share - bare:.2%} of a core, with RSS at {rate():.1f} Hz",
        "at most 2%", share - bare <= 0.02 and rate() > 9.9)


def storage():
    size, early, late = numbers([MODEL, "week", "week.tidemark"])
    row("A busy process's week at 10 Hz", f"{size / 1e6:.0f} MB, {size / 6_048_000:.1f} bytes a reading",
        "150 MB, 20 bytes", size < 20 * 6_048_000)
    row("  the writer's memory after a day, and a week", f"{early / MIB:.1f} and {late / MIB:.1f} MiB", "flat",
        late < early + 2 * MIB)
    size, took = numbers([MODEL, "churn", "churn.tidemark"])
    row("A simulated day of heavy churn", f"{size / 1e6:.0f} MB; its last hour's change in {took * 1e3:.0f} ms",
        "under 200 MB", size < 200e6)


def stopping():
    """SIGTERM comes at one moment after another of a census that takes seconds."""
    heap = "rows = [[(i + .5,) for i in range(50_000)] for _ in range(200)]; print(flush=True); input()"
    for name, command, moments in (("8 million blocks", [f"{BUILD}/tests/spacious", "8000000"], range(2, 20, 2)),
                                   ("20 million Python objects", ["/usr/bin/python3", "-c", heap], range(5, 60, 5))):
        longest = 0
        with running(command) as target:
            for tenths in moments:
                recorder = subprocess.Popen(attached(target.pid, "--objects"))
                time.sleep(tenths / 10)
                asked = time.monotonic()
                recorder.terminate()
                recorder.wait()
                longest = max(longest, time.monotonic() - asked)
        row(f"Ending during a census of {name}", f"{longest:.2f} s at worst", "0.5 s", longest < 0.5)
    with running([f"{BUILD}/tests/spacious", "reserve"]) as target:
        share, peak = steady_cost(attached(target.pid, "--objects"))
    row("Censuses beside a reservation of 1 TiB", f"{share:.2%} of a core, in {peak / MIB:.0f} MiB", "1.5%, 32 MiB",
        share < 0.015 and peak < 32 * MIB)


BENCHMARKS = sampling, single, budget, storage, stopping
