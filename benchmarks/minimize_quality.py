"""What `minimize` finds for each built-in, plain and rotated: `minimize_quality.py DIM SECONDS METHOD...`."""

import sys

from harness import clpace

dim, seconds, *methods = sys.argv[1:]
for name in ("rastrigin", "rosenbrock", "ackley", "griewank", "schwefel"):
    for rotation in ([], ["--rotate"]):
        flags = [name, f"--dim={dim}", "--shift=1.3", f"--time={seconds}", "--target=1e-3", *rotation]
        results = {it: clpace("minimize", *flags, f"--method={it}", cold=False)[1] for it in methods}
        print(name, *rotation, *(f"| {m} {it['best_value']:.2g} in {it['seconds']:.2f} s" for m, it in results.items()))
