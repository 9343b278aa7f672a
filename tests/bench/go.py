"""What a census of a Go heap costs, and how near it comes to the figures of Go's own collector."""
import json
import time

from measuring import MIB, TARGETS, TIDEMARK, ask, census_cost, row, run, running, stall

COUNTS = {"main.Session": 20000, "main.Job": 5000, "main.Visit": 6000, "main.Ticket": 7000, "main.Line": 8000,
          "main.Route": 9000, "main.Note": 4000}


def built(name):
    run(["go", "build", "-o", name, f"{TARGETS}/runtimes/{name}.go"])
    return [f"./{name}"]


def groups(by):
    return json.loads(run([TIDEMARK, "groups", "run.tidemark", "--json", "--by", by, "--at", "end"]).stdout)["groups"]


def go_census():
    with running(built("accounts")) as target:
        ask(target)
        time.sleep(4)
        row("Go, longest stall when left alone", stall(target))
        cpu, peak = census_cost(target.pid)
        stalled = stall(target)
        objects = sum(group["count"] or 0 for group in groups("type") if "count" in group)
        row(f"Go, a census of {objects / 1e6:.1f} million objects",
            f"{cpu:.2f} s of CPU, {peak / MIB:.0f} MiB; longest stall {stalled}", "at most 1 s", cpu <= 1)
        ask(target)
        row("Go, debug.WriteHeapDump of the same", f"a stall of {stall(target, 'dump')}")


def go_accuracy():
    with running(built("holders"), says_ready=False) as target:
        sizes = json.loads(target.stdout.readline())
        census_cost(target.pid)
    types = {group["name"]: group.get("count") for group in groups("type")}
    worst = max(abs(types.get(name, 0) / made - 1) for name, made in COUNTS.items())
    row("Go counts by type, against what was made", f"at worst {worst:.2%} off", "within 1%", worst <= 0.01)
    owners = groups("owner")
    worst = max(abs(sum(owner["bytes"] for owner in owners if owner["name"].startswith(name)) / size - 1)
                for name, size in sizes.items())
    row("Go retained sizes, against the collector's", f"at worst {worst:.1%} off", "within 10%", worst <= 0.1)


BENCHMARKS = go_census, go_accuracy
