"""What it costs to look at a run."""
import glob
import os
import statistics
import subprocess
import time

from measuring import BUILD, MIB, MODEL, MPROF, TIDEMARK, interleaved, numbers, recorded, row, run, running

WINDOW = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1600x1000x24 -nolisten tcp",
          f"{BUILD}/tests/bench_window"]


def detection():
    took = statistics.median(numbers([MODEL, "detect"])[0] for _ in range(5))
    row("Findings in a million samples", f"{took:.2f} s", "under 0.5 s", took < 0.5)


def accuracy():
    lines = subprocess.check_output([f"{BUILD}/tests/bench_accuracy"], text=True).splitlines()
    for name, line in zip(("fresh seeds", "held-out families"), lines):
        n = {key: int(count) for key, count in (pair.split("=") for pair in line.split())}
        found, alarms, curves = n["leaks_called_growing"], n["healthy_called_growing"], n["leaks"] + n["healthy"]
        row(f"Leaks found, {name}", f"{found} of {n['leaks']}; Mann-Kendall {n['leaks_by_mann_kendall']}", "98%",
            found >= 0.98 * n["leaks"])
        row(f"False alarms, {name}", f"{alarms} of {n['healthy']}; Mann-Kendall {n['healthy_by_mann_kendall']}", "1%",
            alarms <= 0.01 * n["healthy"])
        row(f"Rate within 25%, {name}", f"{n['rate_right']} of {found}", "95%", n["rate_right"] >= 0.95 * found)
        row(f"Healthy but undecided, {name}", f"{n['healthy_undecided']} of {n['healthy']}", "1%",
            n["healthy_undecided"] <= 0.01 * n["healthy"])
        row(f"Rate within its interval, {name}", f"{n['rate_in_interval']} of {found}", "90%",
            n["rate_in_interval"] >= 0.9 * found)
        row(f"Least detectable slope detected, {name}", f"{n['least_detected']} of {n['calm']}", "95%",
            n["least_detected"] >= 0.95 * n["calm"])
        row(f"Restarts counted, {name}", f"{n['restarts_right']} of {n['restarted']}", "90%",
            n["restarts_right"] >= 0.9 * n["restarted"])
        row(f"Changed by a cut of 4%, {name}", f"{n['changed_by_cut']} of {curves}", "1%",
            n["changed_by_cut"] <= 0.01 * curves)


def alarms():
    counts = map(int, numbers([f"{BUILD}/tests/bench_accuracy", "alarms"]))
    weeks, rang, _, leaks, found, again, caches, filling, _ = counts
    row("Healthy weeks with an alarm", f"{rang} of {weeks}", "none", rang == 0)
    row("  leaking ones", f"{found} of {leaks}; {again} more than once")
    row("  healthy ones that climb evenly for days", f"{filling} of {caches}")


def frame_row(name, files):
    frame = numbers([*WINDOW, *files])[3]
    row(name, f"{frame * 1e3:.1f} ms at the 95th percentile", "16 ms", frame <= 0.016)


def window():
    os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = os.getcwd()
    figures = []
    for count in 1_000_000, 10_000_000:
        run([MODEL, "long", "long.tidemark", str(count), "0"])
        figures.append(numbers([*WINDOW, "long.tidemark"])[:4])
    pictured, analysed, memory, _ = figures[1]
    row("Opening 10 million samples of one series", f"a picture in {pictured:.2f} s, findings in {analysed:.1f} s",
        "picture under 0.5 s", pictured < 0.5)
    row("  the viewer's peak memory", f"{memory / MIB:.0f} MiB", "under 250 MiB", memory < 250 * MIB)
    ratios = [large / small for small, large in zip(*figures)]
    row("  against 1 million", "{:.1f}, {:.1f} and {:.1f} times".format(*ratios), "at most 10 times", max(ratios) <= 10)

    run([MODEL, "long", "groups.tidemark", "10000000", "10"])
    frame_row("A frame of ten stacked groups, 10 million samples", ["groups.tidemark"])
    frame_row("  compared with itself", ["groups.tidemark"] * 2)
    with running([MODEL, "live", "live.tidemark", "10000000", "10"]):
        time.sleep(1)
        frame_row("  while it is being recorded", ["live.tidemark"])


def picture():
    os.environ["MPLBACKEND"] = "Agg"
    ours = [TIDEMARK, "plot", "day.dat", "--force", "-o", "ours.png"]
    for count in 8_640_000, 864_000:
        with open("day.dat", "w") as day:
            day.write("CMDLINE day\n")
            day.writelines(f"MEM {100 + i / 1e4 + i % 3000 / 50:.6f} {1.7e9 + i / 10:.4f}\n" for i in range(count))
        if count > 864_000:
            [longer] = interleaved([ours], rounds=3)
    took, peer = interleaved([ours, [*MPROF, "plot", "day.dat", "-o", "peer.png"]], rounds=3)
    row("A day's mprof file to a PNG", f"{took:.2f} s; mprof plot {peer:.2f} s", "5 times faster", peer >= 5 * took)
    row("  ten days", f"{longer / took:.1f} times as long", "at most 10 times", longer <= 10 * took)


def stacks():
    times = []
    for count in "10000", "100000":
        command = [f"{BUILD}/tests/many_stacks", count]
        run(recorded(command, "--stacks=exact"))
        times.append(min(numbers([MODEL, "range", "run.tidemark"])[0] for _ in range(3)))
    row("Stacks for a range, of 100,000 distinct ones", f"{times[1] * 1e3:.0f} ms", "under 100 ms", times[1] < 0.1)
    row("  against 10,000", f"{times[1] / times[0]:.1f} times as long", "at most n log n: 12.5",
        times[1] <= 12.5 * times[0])
    run(["heaptrack", "-o", "many", *command])
    ours, peer = interleaved([[TIDEMARK, "groups", "run.tidemark", "--by", "site"],
                              ["heaptrack_print", *glob.glob("many.*")]], rounds=3)
    row("  opening it and listing its sites", f"{ours:.2f} s; heaptrack_print {peer:.2f} s", "10 times faster",
        peer >= 10 * ours)


BENCHMARKS = detection, accuracy, alarms, window, picture, stacks
