"""Compares clpace's occupancy with CUDA's own calculator, cuda_occupancy.h. Needs nvcc and an NVIDIA GPU."""

import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import ROOT, Json, clpace

# Values that stay in registers, floats of local memory, and the group's size.
CASES = [(live, floats, group) for live, floats in [(4, 1), (24, 2000), (44, 12000)] for group in [32, 96, 256, 1024]]
CASES += [(live, floats, group) for live, floats in [(70, 1), (100, 5000), (180, 300)] for group in [64, 160, 256]]


def measure(case: tuple[int, int, int]) -> Json:
    live, floats, group = case
    job = [str(ROOT / "benchmarks/jobs/pressure.cl"), f"--options=-DLIVE={live} -DFLOATS={floats}"]
    sizes = [f"--global={4 * group}", f"--local={group}", f"--arg=x.len={4 * group * live}", "--arg=rounds=3"]
    return dict(clpace("bench", *job, *sizes, "--device=gpu", "--time=0.01")[1]["resources"][0])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(8) as pool:
        calculator = Path(folder) / "calculator"
        subprocess.run(["nvcc", "-o", calculator, ROOT / "benchmarks/peers/occupancy.cu"], check=True)
        ours = list(pool.map(measure, CASES))
        cases = [
            f"{it['registers']} {it['local_memory_bytes']} {case[2]}" for it, case in zip(ours, CASES, strict=True)
        ]
        theirs = subprocess.check_output([calculator], input="\n".join(cases), text=True).split()
    for case, own, groups in zip(cases, ours, theirs, strict=True):
        verdict = "equal" if own["occupancy"]["groups_per_unit"] == int(groups) else f"DIFFERENT from {own}"
        print(f"{case}: {groups} groups, {own['occupancy']['limit']}, {verdict}")


if __name__ == "__main__":
    main()
