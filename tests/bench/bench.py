"""Measures Tidemark beside its peers. Usage: bench.py BUILD_FOLDER [NAME...]. docs/performance.md has the figures."""
import os
import sys
import tempfile

import in_the_target
import recorder
import viewer

benchmarks = {f.__name__: f for f in in_the_target.BENCHMARKS + recorder.BENCHMARKS + viewer.BENCHMARKS}
if unknown := set(sys.argv[2:]) - set(benchmarks):
    sys.exit(f"bench: no benchmark {', '.join(unknown)}; there are {', '.join(benchmarks)}")
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    for chosen in sys.argv[2:] or benchmarks:
        benchmarks[chosen]()
