"""Records leaks in released libraries, before and after their maintainers' fix, and scores Tidemark's answers.

A case is a hit if what the fix touched is in the verdict or on the first screen of `explain`.
The manifests in causes/ list the cases.
"""
import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SCREEN_LINES = 50
AT_ONCE = 4
START_SECONDS = 2
ATTACH_SECONDS = 45
# By the ending of a program's file. Those of these runtimes are attached to, and all others are launched.
ATTACHED = {".js": "Node.js", ".mjs": "Node.js", ".java": "Java", ".go": "Go"}
LAUNCHED = "Python, C and C++"


@dataclass
class Case:
    """A table of the manifest, whose head describes the keys."""
    name: str
    program: Path
    before: list[str]
    after: list[str]
    report: str
    touched: str
    both: list[str] = field(default_factory=list)
    owners: str = ""
    link: list[str] = field(default_factory=list)
    prepare: str = ""

    @property
    def runtime(self) -> str:
        return ATTACHED.get(self.program.suffix, LAUNCHED)


def load(manifest: Path) -> dict[str, Case]:
    cases = {name: Case(name, manifest.parent / keys.pop("program"), **keys)
             for name, keys in tomllib.loads(manifest.read_text()).items()}
    for case in cases.values():
        # `explain` shows source and paths, so these would make a hit of any answer.
        given = " ".join([case.name, case.program.name, *case.before, case.program.read_text()])
        if found := re.search(case.touched, given):
            sys.exit(f"causes: {case.name} gives its answer away with '{found[0]}'")
    return cases


def run(*command: str | Path, **options: Any) -> str:
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, **options)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}\n{done.stderr.strip()}")
    return str(done.stdout)


def variables(prefix: Path) -> dict[str, str]:
    return {"SECS": "25", **os.environ, "PATH": f"{prefix}/bin:{os.environ['PATH']}", "PYTHONNOUSERSITE": "1"}


def built(case: Case, work: Path, prefix: Path) -> list[str]:
    """Gives the command that runs its program, which has been copied into `work`."""
    name, stem = case.program.name, case.program.stem
    there = {"cwd": work, "env": variables(prefix)}
    if compiler := {".c": "gcc", ".cpp": "g++"}.get(case.program.suffix):
        run(compiler, "-O2", "-g", name, "-o", stem, f"-I{prefix}/include", f"-L{prefix}/lib",
            f"-Wl,-rpath,{prefix}/lib", *(f"-l{library}" for library in case.link), cwd=work)
        return [f"./{stem}"]
    if case.runtime == "Go":
        # A module has the behaviour of the version that made it.
        run("go", "mod", "init", stem, **there)
        run("go", "build", "-buildvcs=false", "-o", stem, **there)
        return [f"./{stem}"]
    if case.runtime == "Java":
        run("javac", "-d", ".", name, **there)
        return ["java", "-Xmx512m", "-XX:+UseG1GC", stem]
    if case.runtime == "Node.js":
        (work / "node_modules").symlink_to(prefix / "node_modules")
        return ["node", name]
    return ["python", name]


@dataclass
class Bench:
    tidemark: Path
    folder: Path

    def recording(self, case: Case, side: str) -> Path:
        return self.folder / "runs" / f"{case.name}.{side}.tidemark"

    def environment(self, case: Case, side: str) -> Path:
        packages = (case.before if side == "before" else case.after) + case.both
        prefix = self.folder / "environments" / re.sub(r"[^\w.+]+", "-", "+".join(packages))
        if not (prefix / "ready").exists():
            print(f"causes: fetching {' '.join(packages)}", file=sys.stderr)
            shutil.rmtree(prefix, ignore_errors=True)
            from_npm = [package for package in packages if package.startswith("npm:")]
            run("micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge",
                *(package for package in packages if package not in from_npm))
            if from_npm:
                run("npm", "install", "--no-audit", "--no-fund", "--ignore-scripts", "--prefix", prefix,
                    *(package.removeprefix("npm:") for package in from_npm), env=variables(prefix))
            (prefix / "ready").touch()
        return prefix

    def record(self, case: Case, side: str, prefix: Path) -> None:
        work = self.folder / "work" / f"{case.name}.{side}"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir(parents=True)
        shutil.copy(case.program, work)
        there = {"cwd": work, "env": variables(prefix)}
        if case.prepare:
            run("sh", "-ec", case.prepare, **there)
        command = built(case, work, prefix)
        options = ["-q", "--force", "-o", str(self.recording(case, side))]
        if case.runtime == LAUNCHED:
            run(self.tidemark, "run", *options, "--", *command, **there)
            return
        with subprocess.Popen(command, cwd=work, env={**variables(prefix), "SECS": str(ATTACH_SECONDS + 30)},
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as program:
            try:
                time.sleep(START_SECONDS)
                run(self.tidemark, "attach", *options, "--duration", str(ATTACH_SECONDS), str(program.pid))
            finally:
                program.kill()

    def record_all(self, cases: list[Case], sides: list[str]) -> None:
        (self.folder / "runs").mkdir(parents=True, exist_ok=True)
        # Fetching comes first, as its load would disturb the recordings.
        jobs = [(case, side, self.environment(case, side)) for case in cases for side in sides]
        print(f"causes: making {len(jobs)} recordings in {self.folder / 'runs'}", file=sys.stderr)
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda job: self.record(*job), jobs))

    def answer(self, *arguments: str | Path) -> Any:
        return json.loads(run(self.tidemark, *arguments, "--json"))

    def score(self, case: Case, with_fix: bool) -> bool:
        before, after = self.recording(case, "before"), self.recording(case, "after")
        verdict = self.answer("report", before)["verdict"]
        # It fails where it has nothing to explain, which is a miss.
        explained = subprocess.run([self.tidemark, "explain", before], capture_output=True, text=True).stdout
        in_verdict = re.search(case.touched, verdict["summary"])
        found = in_verdict or re.search(case.touched, "\n".join(explained.splitlines()[:SCREEN_LINES]))
        result = f"hit in {'the verdict' if in_verdict else 'explain'}: {found[0]}" if found else "MISSED"
        states = f"before: {verdict['state']}"
        if with_fix and after.exists():
            comparison = self.answer("compare", before, after)
            states += f", after: {comparison['b']['verdict']['state']}, compare: {comparison['outcome']}"
        print(f"{case.name:<20} {result:<48} {states}\n    {verdict['summary']}", flush=True)
        for cause in verdict["causes"]:
            if case.owners and "owner" in cause["dimension"] and not re.search(case.owners, cause["name"]):
                print(f"    WRONG OWNER: {cause['name']}")
        return bool(found)


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench causes", description=__doc__,
                                     epilog="A program that is launched runs for $SECS seconds, or 25.")
    parser.add_argument("build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the cases (default: all)")
    parser.add_argument("--rescore", action="store_true", help="score the kept recordings, and make none")
    parser.add_argument("--before-only", action="store_true", help="leave out the fixed versions")
    parser.add_argument("--manifest", type=Path, help="another list of cases")
    parser.add_argument("--folder", type=Path, help="for environments and recordings (default: build/causes)")
    parser.add_argument("--tidemark", type=Path, help="the program to score (default: build/bin/tidemark)")
    options = parser.parse_intermixed_args()

    manifests = [options.manifest] if options.manifest else sorted(Path(__file__).with_name("causes").glob("*.toml"))
    known = {name: case for manifest in manifests for name, case in load(manifest).items()}
    if unknown := set(options.names) - set(known):
        sys.exit(f"causes: no case {', '.join(sorted(unknown))}; there are {', '.join(known)}")
    cases = [case for name, case in known.items() if name in (options.names or known)]
    bench = Bench((options.tidemark or options.build / "bin/tidemark").absolute(),
                  (options.folder or options.build / "causes").resolve())
    if not options.rescore:
        bench.record_all(cases, ["before"] if options.before_only else ["before", "after"])
    scores = []
    for title in dict.fromkeys([LAUNCHED, *ATTACHED.values()]):
        if section := [case for case in cases if case.runtime == title]:
            print(title)
            hits = sum(bench.score(case, not options.before_only) for case in section)
            scores.append(f"{hits} of {len(section)} in {title}")
            print()
    print(f"Named what the fix touched: {'; '.join(scores)}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError) as error:
        sys.exit(f"causes: {error}")
