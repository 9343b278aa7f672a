"""What the agent and the census cost."""
import json
import os
import re
import statistics

from measuring import BUILD, MIB, MODEL, TARGETS, TIDEMARK, interleaved, numbers, recorded, report, row, run, running

CHURN = f"{BUILD}/tests/churn"
PEERS = f"{BUILD}/pythons/peers/bin/python"
SCRIPT = "import json\nfor i in range({}): json.loads(json.dumps([{{'k': str(j)}} for j in range(1000)]))"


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
    for name, command, limit in [
        ("C++ map and string churn", [CHURN, "500000", "1"], 3),
        ("cc1plus", [compiler, "-quiet", "-O1", "-fpreprocessed", "unit.ii", "-o", "unit.s"], 1),
        ("sqlite3", ["sqlite3", ":memory:", query], 1),
        ("Python JSON round trips", ["/usr/bin/python3", "-c", SCRIPT.format(300)], 5),
    ]:
        plain = instructions(command, "--no-stacks")
        # Under cachegrind a program allocates so slowly that it is sampled as densely as a quiet one.
        dense = 100 * (instructions(command, "--stacks") / plain - 1)
        added = 100 * (instructions(command, "--stack-interval=128KiB") / plain - 1)
        allocated = run([TIDEMARK, "groups", "run.tidemark", "--by", "site", "--allocated", "--json"]).stdout
        assert json.loads(allocated)["groups"], "the agent saw nothing"
        row(f"Sampled stacks: {name}", f"{added:+.2f}% instructions; {dense:+.2f}% if taken for quiet",
            f"at most {limit}%", added <= limit)


def exact():
    command = [CHURN, "3000000", "1"]
    alone, ours, peer = interleaved([command, recorded(command, "--stacks=exact"), ["heaptrack", "-o", "ht", *command]])
    assert not report()["not_seen"], report()["not_seen"]
    row("Exact stacks: churn", f"+{ours - alone:.2f} s on {alone:.2f} s; heaptrack +{peer - alone:.2f} s",
        "a third of heaptrack's", ours - alone <= (peer - alone) / 3)


def threads():
    one, two = [CHURN, "3000000", "1"], [CHURN, "3000000", "2"]
    plain_one, plain_two, ours_one, ours_two = interleaved([one, two, recorded(one), recorded(two)], rounds=3)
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


def python():
    if not os.path.exists(PEERS):
        return row("Python beside memray and Pympler", "skipped: they come from conda-forge, through micromamba")
    script = ["-c", SCRIPT.format(2000)]
    memray = [PEERS, "-m", "memray", "run", "-q", "-f", "-o", "memray.bin", "--trace-python-allocators", *script]
    alone, ours, peer = interleaved([[PEERS, *script], recorded([PEERS, *script]), memray], rounds=3)
    row("Python frames: wall time", f"{ours / alone:.2f} times; memray {peer / alone:.2f} times")

    many = [PEERS, "-B", f"{TARGETS}/objects.py", "many"]
    with running(many) as target:
        censuses = [numbers([MODEL, "census", str(target.pid)]) for _ in range(5)]
    took, count, memory = map(statistics.median, zip(*censuses))
    [peer] = numbers([*many, "pympler"])
    row(f"Census of {count / 1e6:.1f} million objects, with owners",
        f"{took:.2f} s and {memory / MIB:.0f} MiB in the recorder; Pympler {peer:.1f} s", "20 times faster",
        peer >= 20 * took)


def census_memory():
    heap = "rows = [[(i + .5,) for i in range(50_000)] for _ in range(200)]; print(flush=True); input()"
    with running(["/usr/bin/python3", "-c", heap]) as target:
        took, count, memory = numbers([MODEL, "census", str(target.pid)])
    row(f"Census of {count / 1e6:.0f} million objects", f"{took:.1f} s and {memory / MIB:.0f} MiB in the recorder",
        "50 bytes each, plus 64 MiB", memory <= 50 * count + 64 * MIB)


BENCHMARKS = overhead, exact, threads, footprint, python, census_memory
