"""What `run` gains on an elimination and on large copies. Needs OpenCL's headers; CLPACE_DEVICE=gpu takes a GPU."""

import argparse
import os
import subprocess
import tempfile
import time
from statistics import median

from harness import CLPACE, ROOT

PROGRAMS = ROOT / "benchmarks/programs"
SOURCE = str(PROGRAMS / "elimination.cl")
ROUNDS = 3


def timed(command: list[str]) -> tuple[str, float, float]:
    """The digest, the seconds that the program says its work took, and the seconds from start to exit."""
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout, int(done.stderr.partition(" took ")[2].split()[0]) / 1e9, time.perf_counter() - started


def compare(command: list[str]) -> None:
    rounds = [[timed([*way, *command]) for way in ([], [CLPACE, "run", "--"])] for _ in range(ROUNDS)]
    same = len({digest for pair in rounds for digest, _, _ in pair}) == 1
    for name, runs in zip(("alone", "run"), zip(*rounds, strict=True), strict=True):
        work, wall = (median(it[nth] for it in runs) for nth in (1, 2))
        print(
            f"{command[0]} {' '.join(command[2:])}, {name}: work {work:.3f} s, wall {wall:.3f} s, same output: {same}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", default="4096", help="of the matrix")
    side = parser.parse_args().side
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CLPACE_HOME"] = folder
        for name in ("elimination", "round_trips"):
            headers = f"-I{ROOT / 'crates/cli/tests/cli/programs'}"
            subprocess.run(["cc", "-O2", headers, PROGRAMS / f"{name}.c", "-o", name, "-l:libOpenCL.so.1"], check=True)
        elimination = ["./elimination", SOURCE, side]
        subprocess.run([CLPACE, "boost", "--", *elimination], check=True)
        subprocess.run([CLPACE, "run", "--", *elimination], check=True)
        compare(elimination)
        compare(["./round_trips", SOURCE, "24", "100"])


if __name__ == "__main__":
    main()
