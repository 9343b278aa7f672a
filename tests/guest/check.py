"""Checks what scenarios.sh recorded. Usage: check.py TIDEMARK FOLDER."""
import json
import subprocess
import sys
import unittest

TIDEMARK, FOLDER = sys.argv[1:]
MIB = 1 << 20


def ask(command, name, *options):
    return json.loads(subprocess.check_output([TIDEMARK, command, f"{FOLDER}/{name}.tidemark", "--json", *options]))


def findings(name, kind):
    return [finding for finding in ask("report", name)["findings"] if finding["kind"] == kind]


def messages(name):
    with open(f"{FOLDER}/{name}.log") as log:
        return log.read()


class Guest(unittest.TestCase):
    def test_a_kill_under_memory_max_is_named_foreseen_and_has_stacks(self):
        [kill] = findings("oom", "oom_kill")
        self.assertEqual(kill["evidence"]["limit_bytes"], 64 * MIB)
        self.assertEqual(findings("oom", "killed"), [])
        [forecast] = findings("oom", "limit_approach")
        self.assertLess(forecast["start_s"], kill["start_s"] - 1)
        self.assertLess(forecast["evidence"]["earliest_s"], kill["start_s"])
        self.assertGreater(forecast["evidence"]["latest_s"], kill["start_s"])
        self.assertIn("meets the cgroup's limit of 64.0 MiB", messages("oom"))
        top = ask("groups", "oom", "--by", "site", "--at", str(kill["start_s"]))["groups"][0]
        self.assertIn("handleRequest", top["name"])
        self.assertGreater(top["bytes"], 30 * MIB)

    def test_a_user_gets_the_verdict_from_the_counter(self):
        [kill] = findings("counted", "oom_kill")
        self.assertIn("count of OOM kills", kill["evidence"]["source"])

    def test_a_census_does_not_run_its_own_container_out_of_memory(self):
        self.assertIn("oom_kill 0", messages("census"))
        report = ask("report", "census")
        self.assertEqual(report["processes"][0]["exit_code"], 0)
        self.assertIn("quarter of the memory", " ".join(report["not_seen"]))

    def test_kill_9_is_not_called_oom(self):
        self.assertEqual(findings("killed", "oom_kill"), [])
        self.assertEqual(len(findings("killed", "killed")), 1)

    def test_surviving_on_zram_is_pressure_and_still_growth(self):
        report = ask("report", "zram")
        self.assertEqual(report["processes"][0]["exit_code"], 0)
        self.assertEqual(findings("zram", "oom_kill") + findings("zram", "notch"), [])
        self.assertGreater(sum(finding["bytes"] for finding in findings("zram", "pressure")), 30 * MIB)
        self.assertAlmostEqual(report["verdict"]["bytes_per_s"] / MIB, 6, delta=1)

    def test_a_cgroup_is_recorded_with_what_joins_it(self):
        self.assertLessEqual({"scripted", "service"}, {p["name"] for p in ask("report", "unit")["processes"]})

    def test_a_reused_pid_and_a_jumping_clock_confuse_nothing(self):
        report = ask("report", "reuse")
        pid = int(messages("reused_pid"))
        peaks = [p["peak_rss_bytes"] / MIB for p in report["processes"] if p["pid"] == pid]
        self.assertEqual(len(peaks), 2)
        self.assertAlmostEqual(peaks[1] - peaks[0], 20, delta=2)
        self.assertTrue(2 < report["duration_s"] < 30)

    def test_a_full_disk_keeps_the_file_and_the_target(self):
        self.assertIn("is nearly full", messages("full"))
        self.assertNotIn("free blocks 0\n", messages("full"))
        self.assertIn("status 0", messages("full"))
        self.assertGreater(ask("report", "full")["duration_s"], 0)

    def test_stacks_attach_on_a_cpu_without_xsave(self):
        self.assertIn("handleRequest", ask("groups", "attached", "--by", "site")["groups"][0]["name"])

    def test_huge_pages_are_shown_beside_rss(self):
        groups = ask("groups", "huge", "--by", "kind", "--at", "end")["not_resident"]
        self.assertEqual([group["bytes"] for group in groups if group["name"] == "Huge pages"], [20 * MIB])
        self.assertIn("20.0 MiB of huge pages", " ".join(ask("report", "huge")["not_seen"]))

    def test_yama_is_explained_and_rss_still_recorded(self):
        self.assertIn("Yama", messages("yama"))
        self.assertGreater(ask("report", "yama")["peak_bytes"], 20 * MIB)


unittest.main(argv=sys.argv[:1], verbosity=2)
