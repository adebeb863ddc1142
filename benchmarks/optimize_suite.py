"""What `optimize` gains on the plain kernels in `plain/`, and what tuning the local size alone gains.

Keep the held-out kernels for the final figures: a rewrite that was shaped on them proves nothing.
"""

import argparse
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from harness import ROOT, Json, clpace

SUITE = ROOT / "benchmarks/plain"
SETS = ["development", "held-out"]
# A job's first line starts with this, and goes on with the flags for its smaller size.
SMALL_SIZE = "# On a CPU:"
TUNE_SECONDS = 10


@dataclass
class Row:
    gain: float
    tune_gain: float | None
    seconds: float
    rewrites: list[str]


def add_choice_of_jobs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", choices=[*SETS, "all"], default="development", help="which kernels to run")
    parser.add_argument("--only", metavar="A,B", help="run only the jobs of these names")
    parser.add_argument("--small", action="store_true", help="use the sizes for a CPU")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice_of_jobs(parser)
    parser.add_argument("--time", metavar="S", help="bound each `optimize`")
    parser.add_argument("--tune", action="store_true", help="also tune the local size alone")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the results and the rewritten kernels here")
    return parser.parse_args()


def chosen_jobs(options: argparse.Namespace) -> list[Path]:
    sets = SETS if options.set == "all" else [options.set]
    jobs = [job for name in sets for job in sorted((SUITE / name).glob("*.toml"))]
    if options.only is None:
        return jobs
    names = set(options.only.split(","))
    if unknown := names - {job.stem for job in jobs}:
        raise SystemExit(f"`--set {options.set}` has no job named {', '.join(sorted(unknown))}")
    return [job for job in jobs if job.stem in names]


def small_size_flags(job: Path) -> list[str]:
    first_line = job.read_text().splitlines()[0]
    if not first_line.startswith(SMALL_SIZE):
        raise SystemExit(f"{job} does not start with `{SMALL_SIZE}`")
    return first_line.removeprefix(SMALL_SIZE).split()


def speedup(gain: Json | float) -> float:
    """The figure of a gain, which may come with its interval."""
    return float(gain["speedup"] if isinstance(gain, dict) else gain)


def rewrite_name(rewrite: Json | str) -> str:
    return rewrite if isinstance(rewrite, str) else str(rewrite.get("name", json.dumps(rewrite)))


def measure(job: Path, options: argparse.Namespace, folder: Path) -> Row:
    sized_job = [str(job), *(small_size_flags(job) if options.small else [])]
    time_limit = ["--time", options.time] if options.time else []
    outputs = ["--into", str(folder / job.stem), "--out", str(folder / f"{job.stem}.json")]
    seconds, result = clpace("optimize", *sized_job, *time_limit, *outputs)
    tune_gain = None
    if options.tune:
        saved = str(folder / f"{job.stem}.tune.json")
        _, tuning = clpace("tune", *sized_job, "--time", str(TUNE_SECONDS), "--out", saved)
        tune_gain = speedup(tuning["gain_over_default"])
    return Row(speedup(result["gain"]), tune_gain, seconds, [rewrite_name(it) for it in result["rewrites"]])


def print_row(name: str, row: Row) -> None:
    tuned = "-" if row.tune_gain is None else f"{row.tune_gain:.2f}"
    print(f"{name:<20} {row.gain:>7.2f} {tuned:>7} {row.seconds:>7.1f}  {', '.join(row.rewrites)}", flush=True)


def print_means(rows: list[Row], failures: int) -> None:
    # A failure leaves the user with the original, so leaving it out would flatter the mean.
    gain = geometric_mean([row.gain for row in rows] + [1.0] * failures)
    print(f"\ngeometric mean of {len(rows) + failures} jobs, with {failures} failures counted as 1: {gain:.2f}")
    tuned = [(row.gain, row.tune_gain) for row in rows if row.tune_gain is not None]
    if tuned:
        alone = geometric_mean(tune_gain for _, tune_gain in tuned)
        beyond = geometric_mean(gain / tune_gain for gain, tune_gain in tuned)
        print(f"on {len(tuned)} jobs, the local size alone gains {alone:.2f}, and `optimize` {beyond:.2f} beyond that")
    if rows:
        print(f"least gain {min(row.gain for row in rows):.2f}, longest run {max(row.seconds for row in rows):.1f} s")


def main() -> None:
    options = parse_options()
    jobs = chosen_jobs(options)
    rows = []
    print(f"{'job':<20} {'gain':>7} {'tune':>7} {'seconds':>7}  rewrites", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for job in jobs:
            try:
                row = measure(job, options, folder)
            except SystemExit as failure:
                print(f"{job.stem:<20} {failure}", flush=True)
                continue
            rows.append(row)
            print_row(job.stem, row)
    print_means(rows, len(jobs) - len(rows))
    if len(rows) < len(jobs):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
