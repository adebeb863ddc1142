"""How much of `optimize`'s gain `boost` and `run` keep, with the kernels of `plain/` in an ordinary host program.

Needs OpenCL's headers; CLPACE_DEVICE=gpu takes a GPU.
"""

import argparse
import math
import os
import re
import subprocess
import tempfile
import tomllib
from pathlib import Path
from statistics import geometric_mean, median

from harness import CLPACE, Json, clpace, compile_program, timed_program
from optimize_suite import add_choice_of_jobs, chosen_jobs, small_size_flags

# The program launches its kernel for about so long, as one that is worth boosting does.
KERNEL_SECONDS = 0.3
ROUNDS = 2


def host_command(job: Path, result: Json) -> list[str]:
    """The launch that `optimize` started from."""
    source, (kernel,) = job.with_suffix(".cl"), result["job"]["kernels"]
    buffers = {it["name"]: it for it in result["job"]["buffers"]}
    values = tomllib.loads(job.read_text())["args"] | result["job"]["sizes"]
    arguments = []
    for parameter in re.findall(rf"void\s+{kernel}\s*\(([^)]*)\)", source.read_text())[0].split(","):
        *_, kind, name = re.findall(r"\w+", parameter)
        buffer = buffers.get(name)
        arguments.append(f"{buffer['type']}*{buffer['bytes']}" if buffer else f"{kind}={values[name]}")
    sizes = ["x".join(map(str, result["original"][key] or [0])) for key in ("global", "local")]
    launches = math.ceil(KERNEL_SECONDS * 1e9 / result["original"]["kernel"]["median_ns"])
    return ["./suite_host", str(source), kernel, str(launches), *sizes, *arguments]


def measure(job: Path, is_small: bool) -> tuple[float, float]:
    """The gains of `optimize` and of `run`, in kernel time."""
    _, result = clpace("optimize", str(job), *(small_size_flags(job) if is_small else []), "--into", job.stem)
    program = host_command(job, result)
    subprocess.run([CLPACE, "boost", "--", *program], capture_output=True, check=True)
    rounds = [[timed_program([*way, *program]) for way in ([], [CLPACE, "run", "--"])] for _ in range(ROUNDS)]
    if len({it.output for pair in rounds for it in pair}) > 1:
        raise SystemExit(f"{job.stem} gave another output under `run`")
    alone, boosted = (median(it.work_seconds for it in side) for side in zip(*rounds, strict=True))
    return result["gain"], alone / boosted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_choice_of_jobs(parser)
    options = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CLPACE_HOME"] = folder
        compile_program("suite_host")
        for job in chosen_jobs(options):
            rows.append(measure(job, options.small))
            print(f"{job.stem:<20} optimize {rows[-1][0]:>6.2f}  run {rows[-1][1]:>6.2f}", flush=True)
    optimized, boosted = map(geometric_mean, zip(*rows, strict=True))
    print(f"geometric means: optimize {optimized:.2f}, run {boosted:.2f}, which keeps {boosted / optimized:.0%}")


if __name__ == "__main__":
    main()
