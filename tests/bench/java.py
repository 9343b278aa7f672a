"""What a census of a Java heap costs beside a heap dump, and how close it comes to the JVM's own counts."""
import os
import re
import time

from measuring import MIB, TARGETS, ask, at_last_census, attached, census_cost, row, run, running, seconds, stall

OBJECTS = 2_000_000
SECONDS = 4


def catalog(objects):
    run(["javac", "-d", ".", f"{TARGETS}/runtimes/Catalog.java"])
    return running(["java", "-XX:+UseG1GC", "-Xmx1g", "Catalog", str(objects)])


def histogram(jvm):
    """The objects and bytes of each class, after a full collection."""
    rows = re.findall(r"(\d+) +(\d+) +(\S+)", run(["jcmd", str(jvm.pid), "GC.class_histogram"]).stdout)
    return {name: (int(objects), int(size)) for objects, size, name in rows}


def usage_of(jvm):
    """Its CPU time and its RSS."""
    with open(f"/proc/{jvm.pid}/stat") as stat:
        fields = stat.read().rsplit(")", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGE_SIZE")


def java_census():
    with catalog(OBJECTS) as jvm:
        ask(jvm)
        time.sleep(SECONDS)
        row("Java, longest stall when left alone", stall(jvm))
        each, peak = census_cost(jvm.pid)
        row("Java, a census of 2 million objects",
            f"{each:.2f} s of CPU, {peak / MIB:.0f} MiB; longest stall {stall(jvm)}",
            "at most 1 s", each <= 1)
        took = seconds(["jcmd", str(jvm.pid), "GC.heap_dump", "-overwrite", os.path.abspath("heap.hprof")])
        row("Java, jcmd GC.heap_dump of the same",
            f"{took:.2f} s, a file of {os.path.getsize('heap.hprof') / MIB:.0f} MiB; "
            f"longest stall {stall(jvm)}")
        os.remove("heap.hprof")


def java_accuracy():
    with catalog(OBJECTS) as jvm:
        ask(jvm)
        before = histogram(jvm)
        run(attached(jvm.pid, "--duration", "1"))
        counted = dict(at_last_census("type, sum(count)", "type"))
        errors = [abs(counted.get(name, 0) / objects - 1) for name, (objects, _) in before.items()
                  if objects >= 500 and not name.startswith("[")]
        row(f"Java, counts of the {len(errors)} commonest classes", f"within {max(errors):.2%} of jcmd's",
            "within 1%", max(errors) <= 0.01)
        ask(jvm, "drop")
        freed = sum(size for _, size in before.values()) - sum(size for _, size in histogram(jvm).values())
        error = abs(dict(at_last_census("owner, sum(bytes)", "owner"))["Catalog.products"] / freed - 1)
        row("Java, an owner's size", f"within {error:.2%} of what dropping it frees", "within 10%", error <= 0.1)


def java_sampler():
    """Why Flight Recorder is started only with --objects."""
    with catalog(1000) as jvm:
        ask(jvm)
        cpu, rss = usage_of(jvm)
        run(attached(jvm.pid, "--objects", "--duration", str(SECONDS)))
        cpu_after, rss_after = usage_of(jvm)
        row("Java, starting Flight Recorder with --objects",
            f"{cpu_after - cpu:.1f} s of its CPU, +{(rss_after - rss) / MIB:.0f} MiB; "
            f"longest stall {stall(jvm)}")


BENCHMARKS = java_census, java_accuracy, java_sampler
