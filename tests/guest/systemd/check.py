"""Checks what the guest left on its disk. Usage: check.py TIDEMARK VAR_LIB"""
import json
import pathlib
import subprocess
import sys

tidemark, folder = sys.argv[1], pathlib.Path(sys.argv[2])
runs = sorted((folder / "tidemark/api").glob("*.tidemark"))
assert len(runs) == 2 and all(run.name.startswith("api-") for run in runs), runs
first, second = (json.loads(subprocess.check_output([tidemark, "report", run, "--json"])) for run in runs)

services = [process for process in first["processes"] if process["name"] == "service"]
assert len(services) == 2 and services[0]["ended"] and not services[1]["ended"], services
kinds = [finding["kind"] for finding in first["findings"]]
assert "oom_kill" in kinds and "restart" in kinds, kinds
assert "out of memory" in first["verdict"]["summary"], first["verdict"]["summary"]
assert 50 << 20 < services[0]["peak_rss_bytes"] < 70 << 20, services[0]
assert first["stack_interval_bytes"] is None, "it loaded the agent"
assert 'tidemark_recording{target="api"} 1' in (folder / "test/after-kill.prom").read_text()

assert (folder / "test/active").read_text() == "active\n"
assert (folder / "test/live-check").read_text().endswith("status 0\n"), (folder / "test/live-check").read_text()
assert [process["name"] for process in second["processes"]] == ["service"], second["processes"]
assert first["complete"] and second["complete"]
print("systemd: an OOM kill, a restart and a reboot were recorded")
print(first["verdict"]["summary"])
