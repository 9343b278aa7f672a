"""What recording costs a busy Java, Node.js or Go program, beside its runtime's own profiler."""
import statistics

from measuring import TARGETS, recorded, row, run

SOURCES = f"{TARGETS}/runtimes"
ROUNDS = 7


def compare(name, command, peer_name, peer):
    """Each program times its own work. Ratios are taken within a round, since the machine's speed drifts."""
    commands = [command, recorded(command), recorded(command, "--objects"), peer]
    rounds = [[float(run(each).stdout.split()[-1]) for each in commands] for _ in range(ROUNDS)]
    for column, what, limit in (1, "by default", 1), (2, "with --objects", 5), (3, f"under {peer_name}", None):
        added = [100 * (times[column] / times[0] - 1) for times in rounds]
        low, middle, high = statistics.quantiles(added, n=4)
        row(f"{name} {what}", f"{middle:+.1f}% (quartiles {low:+.1f} and {high:+.1f})",
            f"at most {limit}%" if limit else "", middle <= limit if limit else None)


def java():
    run(["javac", "-d", ".", f"{SOURCES}/Busy.java"])
    options = ["-Xms256m", "-Xmx256m", "-XX:+UseSerialGC", "Busy"]
    compare("Java", ["java", *options], "Flight Recorder's profile",
            ["java", "-XX:StartFlightRecording:settings=profile,filename=busy.jfr", *options])


def node():
    script = f"{SOURCES}/busy.js"
    compare("Node.js", ["node", script], "--heap-prof", ["node", "--heap-prof", script])


def go():
    run(["go", "build", "-o", "busy", f"{SOURCES}/busy.go"])
    compare("Go", ["./busy"], "pprof's heap profile", ["./busy", "profiled"])


BENCHMARKS = java, node, go
