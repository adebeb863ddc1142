"""Tunes a job exhaustively with clpace and with Kernel Tuner in turns, then times their winners together.

Needs kernel_tuner and pyopencl. Both tuners use clpace's device, which CLPACE_DEVICE chooses.
"""

import argparse
import sys
from statistics import median

from harness import ROOT, Json, any_of, clpace, run

TWIN = ROOT / "benchmarks/peers/kernel_tuner_twin.py"


def with_range(values: list[float], digits: int = 1) -> str:
    return f"{median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def microseconds(tuning: Json, params: Json) -> float:
    timed = next(it for it in tuning["finalists"] + tuning["trials"] if it["params"] == params)
    return float(timed["kernel"]["median_ns"]) / 1e3


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("job", choices=["convolution", "matmul", "deep_matmul"])
    flags.add_argument("--runs", type=int, default=3, help="of each tuner")
    flags.add_argument("--size", type=int, help="the job's n")
    flags.add_argument("--where", help="given to both")
    args = flags.parse_args()
    tune = ["tune", str(ROOT / f"benchmarks/jobs/{args.job}.toml")]
    twin = [sys.executable, str(TWIN), args.job]
    if args.size:
        tune += ["--set", f"n={args.size}"]
        twin += ["--size", str(args.size)]
    where = ["--where", args.where] if args.where else []

    our_times, their_times, our_winners, their_winners = [], [], [], []
    for turn in range(1, args.runs + 1):
        our_seconds, ours = clpace(*tune, *where, "--strategy", "exhaustive")
        device, count = ours["device"]["name"], len(ours["trials"])
        their_seconds, theirs = run([*twin, *where, "--device", device])
        if theirs["configurations"] != count:
            raise SystemExit(f"clpace tried {count} configurations, and Kernel Tuner {theirs['configurations']}")
        print(f"run {turn}: clpace {our_seconds:.1f} s, Kernel Tuner {their_seconds:.1f} s", flush=True)
        print(f"  winners: {ours['best']['params']} and {theirs['best']}", flush=True)
        our_times.append(our_seconds)
        their_times.append(their_seconds)
        our_winners.append(ours["best"]["params"])
        their_winners.append(theirs["best"])

    print(f"{count} configurations on {device}; the median and range of {args.runs} runs")
    print(f"clpace, s: {with_range(our_times)}")
    print(f"Kernel Tuner, s: {with_range(their_times)}")
    print(f"ratio within a run: {with_range([b / a for a, b in zip(our_times, their_times, strict=True)])}")

    _, rematch = clpace(*tune, "--where", any_of(our_winners + their_winners))
    for name, winners in {"clpace": our_winners, "Kernel Tuner": their_winners}.items():
        print(f"{name}'s winners, us: {with_range([microseconds(rematch, it) for it in winners], digits=2)}")


if __name__ == "__main__":
    main()
