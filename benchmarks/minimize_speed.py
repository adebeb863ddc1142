"""`minimize` on Rastrigin's function in 32 dimensions, from a source file: medians of 10 seeds."""

from statistics import median

from harness import ROOT, Json, clpace

PROBLEM = ["minimize", str(ROOT / "examples/minimize/rastrigin.cl"), "--dim=32", "--bounds=-5.12:5.12"]


def runs(*flags: str) -> list[Json]:
    return [clpace(*PROBLEM, *flags, f"--seed={seed}", cold=False)[1] for seed in range(1, 11)]


for method in ("pso", "de"):
    for population, generations in ((1024, 1000), (4096, 250), (2**20, 200)):
        budget = population * (generations + 1)
        results = runs(f"--method={method}", f"--population={population}", f"--evaluations={budget}", "--no-polish")
        seconds, value = (median(it[key] for it in results) for key in ("seconds", "best_value"))
        print(f"{method} {population} x {generations}: {1000 * seconds:.2f} ms, value {value:.3g}")

times = [next((step["seconds"] for step in it["history"] if step["value"] < 1e-3), float("inf")) for it in runs()]
print(f"defaults: below 0.001 after {1000 * median(times):.1f} ms, and at worst {1000 * max(times):.1f} ms")
