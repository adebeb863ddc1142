"""What `run` gains on an elimination and on large copies. Needs OpenCL's headers; CLPACE_DEVICE=gpu takes a GPU."""

import argparse
import os
import subprocess
import tempfile
from statistics import median

from harness import CLPACE, ROOT, compile_program, timed_program

PROGRAMS = ROOT / "benchmarks/programs"
SOURCE = str(PROGRAMS / "elimination.cl")
ROUNDS = 3


def compare(command: list[str]) -> None:
    rounds = [[timed_program([*way, *command]) for way in ([], [CLPACE, "run", "--"])] for _ in range(ROUNDS)]
    same = len({it.output for pair in rounds for it in pair}) == 1
    for name, runs in zip(("alone", "run"), zip(*rounds, strict=True), strict=True):
        work, wall = median(it.work_seconds for it in runs), median(it.wall_seconds for it in runs)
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
            compile_program(name)
        elimination = ["./elimination", SOURCE, side]
        subprocess.run([CLPACE, "boost", "--", *elimination], check=True)
        subprocess.run([CLPACE, "run", "--", *elimination], check=True)
        compare(elimination)
        compare(["./round_trips", SOURCE, "24", "100"])


if __name__ == "__main__":
    main()
