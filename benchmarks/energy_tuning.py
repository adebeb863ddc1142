"""Tunes a job for energy several times with clpace, and once with Kernel Tuner.

Needs an NVIDIA GPU, kernel_tuner, pyopencl and nvidia-ml-py. CLPACE_DEVICE chooses the device.
"""

import argparse
import sys
from statistics import median

from harness import ROOT, clpace, run
from tuning_speed import TWIN, with_range


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("job", choices=["convolution", "matmul"])
    flags.add_argument("--runs", type=int, default=5, help="of clpace")
    flags.add_argument("--where", help="given to both")
    args = flags.parse_args()
    where = ["--where", args.where] if args.where else []
    tune = ["tune", str(ROOT / f"benchmarks/jobs/{args.job}.toml"), *where, "--objective", "energy"]

    times, energies = [], []
    for _ in range(args.runs):
        seconds, ours = clpace(*tune, "--strategy", "exhaustive")
        contenders = ours["objectives"]["contenders"]
        best = contenders[0]
        times.append(seconds)
        energies.append(1e3 * best["energy_j"])
        figures = f"{energies[-1]:.2f} mJ at {best['power_w']:.1f} W"
        print(f"{seconds:.1f} s, {len(contenders)} contenders: {figures}, {best['params']}", flush=True)
    print(f"clpace, s: {with_range(times)}")
    print(f"the most energy of a winner over the least: {max(energies) / min(energies):.3f}", flush=True)

    seconds, theirs = run([sys.executable, str(TWIN), args.job, *where, "--energy", "--device", ours["device"]["name"]])
    print(f"Kernel Tuner: {seconds:.1f} s, {1e3 * theirs['nvml_energy']:.2f} mJ, {theirs['best']}")
    print(f"{len(ours['trials'])} and {theirs['configurations']} configurations; ratio {seconds / median(times):.1f}")


if __name__ == "__main__":
    main()
