"""Kernel Tuner on the space of a job in benchmarks/jobs, with every output checked. Prints its winner as JSON."""

import argparse
import json
import tomllib
from pathlib import Path

import numpy as np
import pyopencl
from kernel_tuner import tune_kernel
from kernel_tuner.observers.observer import BenchmarkObserver, ContinuousObserver

JOBS = Path(__file__).parent.parent / "jobs"
FILTER_SIDE = 9


def matmul(n: int) -> tuple[list[np.ndarray], np.ndarray, float]:
    """The inputs, the right answer and its tolerance."""
    a, b = np.random.default_rng(0).random((2, n, n), dtype=np.float32)
    return [a, b], a @ b, 1e-4 * n


def convolution(n: int) -> tuple[list[np.ndarray], np.ndarray, float]:
    """The inputs, the right answer and its tolerance."""
    random = np.random.default_rng(0)
    src = random.random((n + FILTER_SIDE - 1, n + FILTER_SIDE - 1), dtype=np.float32)
    weights = random.random((FILTER_SIDE, FILTER_SIDE), dtype=np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(src, (n, n))
    return [src, weights], np.einsum("ijyx,ij->yx", windows, weights), 1e-4 * weights.size


PROBLEMS = {"convolution": convolution, "matmul": matmul, "deep_matmul": matmul}


class EnergyObserver(BenchmarkObserver):  # type: ignore[misc]
    """What `NVMLObserver(["nvml_energy"])` measures, by the same code, but with no way to change a setting."""

    def __init__(self) -> None:
        import pynvml

        pynvml.nvmlInit()
        board = pynvml.nvmlDeviceGetHandleByIndex(0)
        self.read_power = lambda: pynvml.nvmlDeviceGetPowerUsage(board) / 1e3
        self.continuous_observer = ContinuousObserver("nvml", ["nvml_energy"], self)

    def get_results(self) -> dict[str, float]:
        return {}


def indices_of(name: str) -> tuple[int, int]:
    """The platform and device of that name. Their order differs between machines."""
    for platform_index, platform in enumerate(pyopencl.get_platforms()):
        for device_index, device in enumerate(platform.get_devices()):
            if device.name.strip() == name:
                return platform_index, device_index
    raise SystemExit(f"pyopencl has no device named {name}")


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("job", choices=PROBLEMS)
    flags.add_argument("--device", required=True, help="its whole name")
    flags.add_argument("--size", type=int)
    flags.add_argument("--where", action="append")
    flags.add_argument("--energy", action="store_true", help="minimise energy, on the first NVIDIA board")
    args = flags.parse_args()

    job = tomllib.loads((JOBS / f"{args.job}.toml").read_text())
    n = args.size or job["sizes"]["n"]
    inputs, answer, tolerance = PROBLEMS[args.job](n)
    platform, device = indices_of(args.device)
    objective = "nvml_energy" if args.energy else "time"
    trials, _ = tune_kernel(
        job.get("kernel", args.job),
        (JOBS / job["source"]).read_text(),
        problem_size=(n, n),
        arguments=[np.zeros((n, n), np.float32), *inputs, np.int32(n)],
        tune_params=job["params"],
        restrictions=args.where,
        grid_div_x=["block_size_x", "tile_x"],
        grid_div_y=["block_size_y", "tile_y"],
        answer=[answer, None, None, None],
        atol=tolerance,
        lang="OpenCL",
        platform=platform,
        device=device,
        observers=[EnergyObserver()] if args.energy else None,
        objective=objective,
        objective_higher_is_better=False,
        quiet=True,
    )
    winner = min((it for it in trials if isinstance(it.get(objective), float)), key=lambda it: it[objective])
    best = {name: winner[name] for name in job["params"]}
    print(json.dumps({"configurations": len(trials), "best": best, objective: float(winner[objective])}))


if __name__ == "__main__":
    main()
