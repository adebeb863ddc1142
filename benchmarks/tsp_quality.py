"""`tsp` on a TSPLIB file of coordinates, with its cities shuffled: `tsp_quality.py FILE OPTIMUM SEEDS [FLAG...]`."""

import random
import sys
import tempfile
from pathlib import Path

from harness import clpace

file, optimum, seeds, *flags = sys.argv[1:]
head, _, body = Path(file).read_text().partition("NODE_COORD_SECTION")
points = [line.split()[1:] for line in body.splitlines() if len(line.split()) == 3]
for seed in range(1, int(seeds) + 1):
    random.Random(seed).shuffle(points)
    lines = "".join(f"{number} {x} {y}\n" for number, (x, y) in enumerate(points, 1))
    with tempfile.TemporaryDirectory() as folder:
        shuffled = Path(folder, "shuffled.tsp")
        shuffled.write_text(f"{head}NODE_COORD_SECTION\n{lines}")
        result = clpace("tsp", str(shuffled), f"--tour={folder}/best.tour", f"--seed={seed}", *flags)[1]
    excess, rate = result["length"] / int(optimum) - 1, result["tours"] / result["seconds"]
    print(f"{Path(file).stem} {' '.join(flags)}: {100 * excess:.2f}% above the optimum, {rate:,.0f} tours a second")
