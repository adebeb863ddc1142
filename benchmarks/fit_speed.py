"""The time to fit examples/minimize/ringing.csv, beside SciPy's vectorised differential evolution. Needs SciPy.

For each seed, SciPy runs with its defaults, and clpace until it has SciPy's fit, to fp32's precision.
"""

import time
from statistics import median

import numpy as np
from harness import ROOT, clpace
from scipy.optimize import differential_evolution

EXAMPLE = ROOT / "examples/minimize/ringing"
BOUNDS = [(0, 10), (0, 2), (0, 20), (-3.2, 3.2), (-5, 5)]
t, y = np.loadtxt(f"{EXAMPLE}.csv", delimiter=",", skiprows=1).T


def squares(x: np.ndarray) -> np.ndarray:
    amplitude, decay, frequency, phase, offset = x[..., None]
    return np.asarray(((amplitude * np.exp(-decay * t) * np.cos(frequency * t + phase) + offset - y) ** 2).sum(axis=-1))


theirs, ours = [], []
for seed in range(1, 11):
    started = time.perf_counter()
    fit = differential_evolution(squares, BOUNDS, vectorized=True, updating="deferred", rng=seed).fun
    theirs.append(time.perf_counter() - started)
    bounds = ",".join(f"{low}:{high}" for low, high in BOUNDS)
    flags = [f"--data={EXAMPLE}.csv", f"--bounds={bounds}", f"--target={fit * (1 + 1e-5)}", f"--seed={seed}"]
    result = clpace("minimize", f"{EXAMPLE}.cl", "--device=cpu", *flags, cold=False)[1]
    ours.append(result["seconds"] if result["stop"] == "target" else float("inf"))
    print(f"seed {seed}: SciPy {fit:.6f} in {theirs[-1]:.4f} s, clpace {result['best_value']:.6f} in {ours[-1]:.4f} s")
print(f"medians: {median(theirs):.4f} s and {median(ours):.4f} s, {median(theirs) / median(ours):.1f} times sooner")
