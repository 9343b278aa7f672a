"""Measures Tidemark beside its peers. Usage: bench.py BUILD_FOLDER [NAME...]. docs/performance.md has the figures."""
import json
import os
import re
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import time

BUILD = os.path.abspath(sys.argv[1])
TIDEMARK = f"{BUILD}/bin/tidemark"
CHURN = f"{BUILD}/tests/churn"
MPROF = ["/usr/bin/python3", "-m", "mprof"]
MIB = 1 << 20


def run(command):
    return subprocess.run(command, check=True, capture_output=True, text=True, stdin=subprocess.DEVNULL)


def recorded(command, *options):
    return [TIDEMARK, "run", "-q", "--force", "-o", "run.tidemark", *options, "--", *command]


def report():
    return json.loads(run([TIDEMARK, "report", "run.tidemark", "--json"]).stdout)


def row(name, figure, target="", met=None):
    verdict = "" if met is None else "met" if met else "MISSED"
    print(f"{name:<46} {figure:<52} {target:<24} {verdict}", flush=True)


def seconds(command):
    start = time.monotonic()
    run(command)
    return time.monotonic() - start


def interleaved(commands, rounds=5):
    """Median wall times. Taking turns spreads the machine's moods evenly."""
    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def cpu_of(command):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def instructions(command, mode):
    grind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
    counted = run(recorded([*grind, *command], mode)).stderr
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", counted)[-1].replace(",", ""))


def overhead():
    with open("unit.cpp", "w") as source:
        source.write("#include <map>\n#include <string>\nstd::map<std::string, int> f() { return {{\"a\", 1}}; }\n")
    compiler = run(["g++", "-print-prog-name=cc1plus"]).stdout.strip()
    run(["g++", "-E", "-o", "unit.ii", "unit.cpp"])
    query = ("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100000) "
             "SELECT count(DISTINCT printf('%d-%d', i % 977, i)) FROM n")
    script = "import json\nfor i in range(300): json.loads(json.dumps([{'k': str(j)} for j in range(1000)]))"
    for name, command, limit in [
        ("C++ map and string churn", [CHURN, "500000", "1"], 3),
        ("cc1plus", [compiler, "-quiet", "-O1", "-fpreprocessed", "unit.ii", "-o", "unit.s"], 1),
        ("sqlite3", ["sqlite3", ":memory:", query], 1),
        ("python3", ["/usr/bin/python3", "-c", script], 1),
    ]:
        plain = instructions(command, "--no-stacks")
        added = 100 * (instructions(command, "--stacks") / plain - 1)
        allocated = run([TIDEMARK, "groups", "run.tidemark", "--by", "site", "--allocated", "--json"]).stdout
        assert json.loads(allocated)["groups"], "the agent saw nothing"
        row(f"Sampled stacks: {name}", f"{added:+.2f}% instructions", f"at most {limit}%", added <= limit)


def exact():
    command = [CHURN, "3000000", "1"]
    alone, ours, peer = interleaved([command, recorded(command, "--stacks=exact"), ["heaptrack", "-o", "ht", *command]])
    assert not report()["not_seen"], report()["not_seen"]
    row("Exact stacks: churn", f"+{ours - alone:.2f} s on {alone:.2f} s; heaptrack +{peer - alone:.2f} s",
        "half of heaptrack's", ours - alone <= (peer - alone) / 2)


def threads():
    one, two = [CHURN, "3000000", "1"], [CHURN, "3000000", "2"]
    plain_one, plain_two, ours_one, ours_two = interleaved([one, two, recorded(one), recorded(two)])
    row("Sampled stacks: two threads against one",
        f"{ours_two / ours_one:.2f} times as long; {plain_two / plain_one:.2f} without", "not serialised",
        ours_two / ours_one < 1.25 * plain_two / plain_one)


def footprint():
    peaks = []
    for mode in "--no-stacks", "--stacks":
        run(recorded([CHURN, "6000000", "1"], mode))
        peaks.append(report()["peak_bytes"])
    added = (peaks[1] - peaks[0]) / MIB
    row("Sampled stacks: RSS added to the target", f"{added:.2f} MiB", "at most 2 MiB", added <= 2)


def sampling():
    for count in 1, 100, 1500:
        steps = ["[", "input", "]"] * (count - 1) + ["ready", "input"]
        tree = subprocess.Popen([f"{BUILD}/tests/scripted", *steps], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                start_new_session=True)
        try:
            tree.stdout.readline()
            ours = cpu_of([TIDEMARK, "attach", "-q", "--force", "-o", "run.tidemark", "--no-pss", "--duration", "10",
                           str(tree.pid)])
            readings = report()["processes"][0]["readings"]
            peer = cpu_of([*MPROF, "attach", "-M", "-t", "10", "-o", f"{count}.dat", str(tree.pid)])
            with open(f"{count}.dat") as lines:
                ticks = sum(line.startswith("MEM") for line in lines)
        finally:
            os.killpg(tree.pid, signal.SIGKILL)
            tree.wait()
        row(f"Idle processes at 10 Hz, no PSS: {count}",
            f"{ours * 1e3 / readings:.2f} ms a tick, {readings} ticks; mprof {peer * 1e3 / ticks:.1f} ms, {ticks}")


def detection():
    took = statistics.median(float(run([f"{BUILD}/tests/bench_model", "detect"]).stdout.split()[0]) for _ in range(5))
    row("Findings in a million samples", f"{took:.2f} s", "under 0.5 s", took < 0.5)


def storage():
    size = float(run([f"{BUILD}/tests/bench_model", "week", "week.tidemark"]).stdout)
    row("A reading in which four series change", f"{size:.1f} bytes", "under 20 bytes", size < 20)
    size, took = map(float, run([f"{BUILD}/tests/bench_model", "churn", "churn.tidemark"]).stdout.split())
    row("A simulated day of heavy churn", f"{size / 1e6:.0f} MB; its last hour's change in {took * 1e3:.0f} ms",
        "under 200 MB", size < 200e6)


def picture():
    with open("day.dat", "w") as day:
        day.write("CMDLINE day\n")
        day.writelines(f"MEM {100 + i / 1e4 + i % 3000 / 50:.6f} {1.7e9 + i / 10:.4f}\n" for i in range(864_000))
    os.environ["MPLBACKEND"] = "Agg"
    ours, peer = interleaved([[TIDEMARK, "plot", "day.dat", "--force", "-o", "ours.png"],
                              [*MPROF, "plot", "day.dat", "-o", "peer.png"]], rounds=3)
    row("A day's mprof file to a PNG", f"{ours:.2f} s; mprof plot {peer:.2f} s", "5 times faster", peer >= 5 * ours)


if __name__ == "__main__":
    benchmarks = {f.__name__: f for f in (overhead, exact, threads, footprint, sampling, detection, storage, picture)}
    if unknown := set(sys.argv[2:]) - set(benchmarks):
        sys.exit(f"bench: no benchmark {', '.join(unknown)}; there are {', '.join(benchmarks)}")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for chosen in sys.argv[2:] or benchmarks:
            benchmarks[chosen]()
