"""Measures Tidemark beside its peers. Usage: bench.py BUILD_FOLDER [NAME...]. docs/performance.md has the figures."""
import os
import sys
import tempfile

import dumps
import go
import in_the_target
import java
import long_runs
import node
import peaks
import recorder
import runtimes
import viewer

parts = in_the_target, peaks, runtimes, java, node, go, dumps, recorder, long_runs, viewer
benchmarks = {f.__name__: f for part in parts for f in part.BENCHMARKS}
usual = list(benchmarks)
benchmarks.update({f.__name__: f for f in long_runs.ONLY_BY_NAME})
if unknown := set(sys.argv[2:]) - set(benchmarks):
    sys.exit(f"bench: no benchmark {', '.join(unknown)}; there are {', '.join(benchmarks)}, and causes by itself")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for chosen in sys.argv[2:] or usual:
        benchmarks[chosen]()
