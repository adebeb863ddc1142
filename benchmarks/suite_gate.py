"""Counts how often `clpace compare --against` fails an unchanged suite, and how often it finds one planted slowdown."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import CLPACE, Json

JOBS = 20
# A CPU overlaps the ends of short loops, which would make the planted slowdown larger than the extra work.
ROUNDS = 1000
# Each loop's time is proportional to its rounds. Rounds past `kept` are computed, but leave the output alone.
STEPS = [
    "v = v * 0.99f + 0.5f;",
    "v = sqrt(v * v + 1.0f);",
    "v += x[(i + r * 17) & (n - 1)];",
    "v = v > 1.5f ? v * 0.5f : v + 0.7f;",
    "v = 1.0f / (v * v + 1.5f);",
]
SOURCE = """kernel void work(global const float *x, global float *y, int n, int kept) {{
    int i = get_global_id(0);
    float v = x[i], result = v;
    for (int r = 0; r < {rounds}; r++) {{
        {step}
        result = r < kept ? v : result;
    }}
    y[i] = result;
}}
"""
JOB = """source = "{name}.cl"
global = {items}
local = 32
[args]
x = {{ len = {items}, fill = "random" }}
y = {{ len = {items} }}
n = {items}
kept = {kept}
"""


def write_job(folder: Path, number: int, rounds: int) -> None:
    name, items = f"job{number:02}", 64 << number // len(STEPS)
    (folder / f"{name}.cl").write_text(SOURCE.format(rounds=rounds, step=STEPS[number % len(STEPS)]))
    (folder / f"{name}.toml").write_text(JOB.format(name=name, items=items, kept=ROUNDS))


def gate(folder: Path) -> tuple[float, list[Json]]:
    started = time.perf_counter()
    command = [CLPACE, "compare", "--against", "HEAD", str(folder), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 1) or not done.stdout:
        raise SystemExit(f"the gate did not run:\n{done.stderr}")
    return time.perf_counter() - started, json.loads(done.stdout)["jobs"]


def failed(jobs: list[Json]) -> dict[int, str]:
    failures = ("slower", "output-changed", "broken")
    return {number: job["status"] for number, job in enumerate(jobs) if job["status"] in failures}


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--runs", type=int, default=20, help="of each kind")
    flags.add_argument("--more", type=int, default=20, help="percent of extra work in the planted job")
    args = flags.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["CLPACE_HOME"] = f"{scratch}/home"
        folder = Path(scratch) / "suite"
        folder.mkdir()
        for number in range(JOBS):
            write_job(folder, number, ROUNDS)
        for words in ("init -q", "add .", "-c user.name=clpace -c user.email=clpace@example.org commit -qm suite"):
            subprocess.run(["git", *words.split()], cwd=folder, check=True)
        print(f"warming the driver's cache took {gate(folder)[0]:.1f} s", flush=True)
        alarms, found, bystanders, times, ratios = 0, 0, 0, [], []
        for run in range(args.runs):
            seconds, jobs = gate(folder)
            alarms += bool(failed(jobs))
            times.append(seconds)
            retested = sum(job["first_ratio"] is not None for job in jobs)
            print(f"unchanged: {seconds:.1f} s, {retested} retested, failed {failed(jobs)}", flush=True)

            # 7 shares no factor with 20, so each job has its turn.
            planted = 7 * run % JOBS
            write_job(folder, planted, ROUNDS * (100 + args.more) // 100)
            seconds, jobs = gate(folder)
            write_job(folder, planted, ROUNDS)
            found += jobs[planted]["status"] == "slower"
            bystanders += bool(failed(jobs).keys() - {planted})
            ratios.append(jobs[planted]["comparison"]["ratio"]["median"])
            print(f"planted in {planted}: {seconds:.1f} s, ratio {ratios[-1]:.3f}, failed {failed(jobs)}", flush=True)
    print(f"false alarms in {alarms} of {args.runs} unchanged runs, which took a median of {median(times):.1f} s")
    print(f"the slowdown was found in {found} of {args.runs} runs, and another job failed in {bystanders} of them")
    print(f"the planted job's ratio ran from {min(ratios):.3f} to {max(ratios):.3f}")


if __name__ == "__main__":
    main()
