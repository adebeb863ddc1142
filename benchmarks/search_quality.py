"""Replays recorded spaces, and gives the mean of optimum / best found after each number of trials."""

import argparse
from pathlib import Path
from statistics import mean

from harness import Json, clpace


def best_ns(trials: list[Json]) -> float:
    return float(min((it["kernel"]["median_ns"] for it in trials if it["kernel"]), default=float("inf")))


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("caches", nargs="+", type=Path)
    flags.add_argument("--seeds", type=int, default=20)
    flags.add_argument("--first-seed", type=int, default=0)
    flags.add_argument("--strategy", default="guided")
    flags.add_argument("--workers", default="1", help="trials in flight")
    flags.add_argument("--budgets", type=int, nargs="+", default=[25, 50, 100, 200])
    args = flags.parse_args()

    print(f"{'':40}", *(f"{budget:5}" for budget in args.budgets), " ms a trial")
    rows = []
    for cache in args.caches:
        replay = ["tune", "--replay", str(cache)]
        optimum = clpace(*replay, "--strategy", "exhaustive")[1]["best"]["kernel"]["median_ns"]
        # The search does not know its budget, so a long run holds the shorter ones.
        replay += ["--strategy", args.strategy, "--budget", str(max(args.budgets)), "--workers", args.workers]
        runs = [clpace(*replay, "--seed", str(args.first_seed + seed))[1] for seed in range(args.seeds)]
        rows.append([mean(optimum / best_ns(run["trials"][:budget]) for run in runs) for budget in args.budgets])
        cost = mean(1e3 * run["search"]["seconds"] / len(run["trials"]) for run in runs)
        print(f"{cache.name:40}", *(f"{score:.3f}" for score in rows[-1]), f" {cost:.2f}")
    print(f"{'mean':40}", *(f"{mean(column):.3f}" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
