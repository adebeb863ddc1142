"""Kernel Tuner on the space of jobs/matmul.toml, with every output checked. Prints its winner as JSON."""

import argparse
import json
import tomllib
from pathlib import Path

import numpy as np
from kernel_tuner import tune_kernel

JOBS = Path(__file__).parent.parent / "jobs"


def main() -> None:
    job = tomllib.loads((JOBS / "matmul.toml").read_text())
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("--size", type=int, default=job["sizes"]["n"])
    flags.add_argument("--platform", type=int, default=0)
    flags.add_argument("--where", action="append")
    args = flags.parse_args()

    a, b = np.random.default_rng(0).random((2, args.size, args.size), dtype=np.float32)
    trials, _ = tune_kernel(
        "matmul",
        (JOBS / job["source"]).read_text(),
        problem_size=(args.size, args.size),
        arguments=[np.zeros_like(a), a, b, np.int32(args.size)],
        tune_params=job["params"],
        restrictions=args.where,
        grid_div_x=["block_size_x", "tile_x"],
        grid_div_y=["block_size_y", "tile_y"],
        answer=[a @ b, None, None, None],
        atol=1e-4 * args.size,
        lang="OpenCL",
        platform=args.platform,
        quiet=True,
    )
    winner = min((it for it in trials if isinstance(it["time"], float)), key=lambda it: it["time"])
    print(json.dumps({"configurations": len(trials), "best": {name: winner[name] for name in job["params"]}}))


if __name__ == "__main__":
    main()
