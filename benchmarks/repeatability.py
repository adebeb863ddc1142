"""Tunes a blur's work-group size ten times, and benches it ten times, to show how far the runs agree."""

import argparse

from harness import ROOT, any_of, clpace

RUNS = 10


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--size", type=int, default=4096)
    size = flags.parse_args().size
    job = [str(ROOT / "examples/blur.cl"), f"--global={size}x{size}", f"--arg=width={size}", f"--arg=height={size}"]

    runs = [clpace("tune", *job) for _ in range(RUNS)]
    print("seconds to an answer:", " ".join(f"{seconds:.2f}" for seconds, _ in runs))
    winners = [tuple(result["best"]["local"] or (0, 0)) for _, result in runs]
    rivals = {tuple(it["local"] or (0, 0)) for _, result in runs for it in result["finalists"]}
    _, rematch = clpace("tune", *job, "--where", any_of([{"local_x": x, "local_y": y} for x, y in rivals]))
    timed = rematch["trials"] + rematch["finalists"]
    times = {tuple(it["local"] or (0, 0)): it["kernel"]["median_ns"] for it in timed}
    print("winners over the best:", " ".join(f"{x}x{y} {times[x, y] / min(times.values()):.3f}" for x, y in winners))

    medians = [clpace("bench", *job)[1]["kernel"]["median_ns"] / 1e3 for _ in range(RUNS)]
    print(f"bench medians: {min(medians):.2f} to {max(medians):.2f} us, {max(medians) / min(medians) - 1:.2%} apart")


if __name__ == "__main__":
    main()
