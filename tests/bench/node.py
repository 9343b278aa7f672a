"""What a census of a Node.js heap costs beside a heap snapshot, and how close it comes to that snapshot."""
import collections
import json
import signal
import time

from measuring import MIB, TARGETS, ask, at_last_census, census_cost, row, running, stall

OBJECTS = 2_000_000
VARIABLES = "list", "sessions", "byName", "chunks", "recent"


def node_census():
    with running(["node", f"{TARGETS}/runtimes/catalog.js", str(OBJECTS)]) as node:
        time.sleep(1)
        ask(node)
        time.sleep(4)
        row("Node.js, longest stall when left alone", stall(node))
        cpu, peak = census_cost(node.pid)
        stalled, before = ask(node)
        row("Node.js, a census of 2 million objects",
            f"{cpu:.2f} s of CPU, {peak / MIB:.0f} MiB; longest stall {1000 * stalled:.0f} ms",
            "at most 1 s", cpu <= 1)
        stalled, after = ask(node, "snapshot")
        row("Node.js, a heap snapshot of the same", f"a stall of {stalled:.1f} s, +{(after - before) / MIB:.0f} MiB")


class Snapshot:
    """V8's own graph of a heap."""

    def __init__(self, path):
        with open(path) as file:
            whole = json.load(file)
        meta, strings = whole["snapshot"]["meta"], whole["strings"]
        width = len(meta["node_fields"])
        kinds, names, sizes, counts = (whole["nodes"][meta["node_fields"].index(field)::width]
                                       for field in ("type", "name", "self_size", "edge_count"))
        self.sizes = sizes
        self.classes = collections.Counter(strings[name] for kind, name in zip(kinds, names)
                                           if meta["node_types"][0][kind] == "object")
        self.held, self.variables = [], collections.defaultdict(set)
        edges = zip(*[iter(whole["edges"])] * 3)
        for count in counts:
            own = [(meta["edge_types"][0][kind], name, to // width) for _, (kind, name, to) in zip(range(count), edges)]
            self.held.append([to for kind, _, to in own if kind != "weak"])
            for kind, name, to in own:
                if kind == "context":
                    self.variables[strings[name]].add(to)

    def reached_without(self, left_out):
        seen, ahead = {0, left_out}, [0]
        while ahead:
            new = set(self.held[ahead.pop()]) - seen
            seen |= new
            ahead += new
        return sum(self.sizes[node] for node in seen - {left_out})

    def retained_by(self, variable):
        """Node.js may have a small variable of the same name."""
        return self.reached_without(None) - min(self.reached_without(node) for node in self.variables[variable])


def node_accuracy():
    with running(["node", f"{TARGETS}/runtimes/holders.js", "heap.heapsnapshot"]) as node:
        node.send_signal(signal.SIGUSR2)
        node.stdout.readline()
        census_cost(node.pid)
    snapshot = Snapshot("heap.heapsnapshot")
    counted = dict(at_last_census("type, sum(count)", "type"))
    # V8's own records have other names in a census.
    errors = [abs(counted.get(name, 0) / objects - 1) for name, objects in snapshot.classes.items()
              if objects >= 1000 and not name.startswith(("system", "Generator", "Object"))]
    row(f"Node.js, counts of the {len(errors)} commonest classes", f"within {max(errors):.2%} of a snapshot's",
        "within 1%", max(errors) <= 0.01)
    # A snapshot names some of the language's own objects by their tags, such as Math.
    row("Node.js, plain objects", f"{counted['Object']}, and {snapshot.classes['Object']} in a snapshot")
    owners = dict(at_last_census("owner, sum(bytes)", "owner"))
    error = max(abs(owners[f"holders.{name}"] / snapshot.retained_by(name) - 1) for name in VARIABLES)
    row("Node.js, the sizes of owners", f"within {error:.1%} of a snapshot's", "within 10%", error <= 0.1)


BENCHMARKS = node_census, node_accuracy
