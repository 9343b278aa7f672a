"""The lines at a job's peak, beside memray's."""
import json
import os

from in_the_target import PEERS
from measuring import MIB, recorded, report, row, run

JOBS = os.path.join(os.path.dirname(os.path.abspath(__file__)), "jobs.py")
LINES_BY_MEMRAY = """
import collections, json, memray
lines = collections.Counter()
for record in memray.FileReader("memray.bin").get_high_watermark_allocation_records(merge_threads=True):
    own = [f"jobs.py:{line}" for _, file, line in record.stack_trace() if file.endswith("/jobs.py")]
    lines[own[0] if own else ""] += record.size
print(json.dumps(lines))
"""


def peaks():
    if not os.path.exists(PEERS):
        return row("Lines at the peak", "skipped: memray comes from conda-forge, through micromamba")
    for job in "numpy", "pandas", "plain":
        run([PEERS, "-m", "memray", "run", "-q", "-f", "-o", "memray.bin", "--trace-python-allocators", JOBS, job])
        theirs = json.loads(run([PEERS, "-c", LINES_BY_MEMRAY]).stdout)
        run(recorded([PEERS, JOBS, job]))
        verdict = report()["verdict"]
        ours = {holder["line"]: holder["bytes"] for holder in verdict["holders"]}
        large = {line: size for line, size in theirs.items() if size >= 0.05 * sum(theirs.values())}
        worst = max(abs(ours.get(line, 0) / size - 1) for line, size in large.items())
        row(f"Lines at the peak: {job}",
            f"{verdict['state']}; {len(large)} lines of {sum(large.values()) / MIB:.0f} MiB, at most {worst:.1%} apart",
            "within 10% of memray's", worst <= 0.1)


BENCHMARKS = peaks,
