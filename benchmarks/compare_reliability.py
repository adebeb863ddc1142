"""Counts the verdicts of `clpace compare` on a job beside itself, and beside a variant with more work."""

import argparse
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from harness import ROOT, clpace


def write_job(path: Path, rounds: int, items: int) -> str:
    source = ROOT / "benchmarks/jobs/kernels.cl"
    path.write_text(f"source = '{source}'\nkernel = 'contract'\nglobal = {items}\noptions = '-DROUNDS={rounds}'\n")
    return str(path)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--more", type=int, nargs="+", default=[0, 20], help="percent of extra work")
    flags.add_argument("--runs", type=int, default=100)
    flags.add_argument("--items", type=int, default=2048)
    args = flags.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        old = write_job(Path(folder) / "old.toml", 1000, args.items)
        for percent in args.more:
            new = write_job(Path(folder) / "new.toml", 1000 + 10 * percent, args.items)
            runs = [clpace("compare", old, new, cold=False) for _ in range(args.runs)]
            verdicts = dict(Counter(result["verdict"] for _, result in runs))
            ratio, seconds = median(it["ratio"]["median"] for _, it in runs), median(seconds for seconds, _ in runs)
            print(f"{percent}% more work: {verdicts}; ratio {ratio:.3f}, {seconds:.1f} s a run")


if __name__ == "__main__":
    main()
