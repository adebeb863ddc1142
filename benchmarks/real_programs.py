"""What `boost` and `run` gain by the wall clock on programs whose OpenCL code other people wrote.

The drivers in `real_programs/` were fixed before any gain was seen. Drop none for gaining nothing. They need:

    apt-get install g++ ocl-icd-opencl-dev libboost-dev libclfft-dev libviennacl-dev libclblast-dev
    pip install opencv-python-headless pyopencl mako gputools silx pyFAI pyclesperanto tinygrad openmm

They use the CPU. For a GPU, set OPENCV_OPENCL_DEVICE=:GPU: and gputools_use_gpu=1, and list its driver first.
"""

import argparse
import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

from harness import CLPACE, ROOT, Json

DRIVERS = ROOT / "benchmarks/real_programs"
PROGRAMS = {
    "opencv": "opencv_frames.py",
    "pyopencl": "pyopencl_arrays.py",
    "gputools": "gputools_filters.py",
    "silx": "silx_tomography.py",
    "pyfai": "pyfai_rings.py",
    "clesperanto": "clesperanto_cells.py",
    "tinygrad": "tinygrad_network.py",
    "openmm": "openmm_argon.py",
    "compute": "compute_algorithms.cpp",
    "clfft": "clfft_images.cpp",
    "viennacl": "viennacl_poisson.cpp",
    "clblast": "clblast_products.cpp",
}
LIBRARIES = {"clfft": ["-lclFFT"], "clblast": ["-lclblast"]}
ON_THE_CPU = {"OPENCV_OPENCL_DEVICE": ":CPU:", "gputools_use_gpu": "0"}
GOAL = 1.3
# A command that takes this much longer than `--time` counts as hung.
PATIENCE_SECONDS = 180
BOOSTED = "(boosted)"


@dataclass
class Row:
    alone_seconds: float
    run_seconds: float
    predicted_seconds: float
    boost_seconds: float
    outputs: str
    # The kernels' seconds, by the reason for leaving them alone.
    reasons: dict[str, float]

    @property
    def gain(self) -> float:
        return self.alone_seconds / self.run_seconds


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", metavar="A,B", help="run only the programs of these names")
    parser.add_argument("--time", metavar="S", type=float, default=60, help="bound each `boost`")
    parser.add_argument("--pairs", metavar="N", type=int, default=7, help="timed runs of each side")
    parser.add_argument("--python", default=sys.executable, help="the interpreter that has the packages")
    parser.add_argument("--frame-size", metavar="WxH", default="1280x720", help="for OpenCV; 4K is 3840x2160")
    parser.add_argument("--frames", metavar="N", default="30", help="for OpenCV")
    parser.add_argument("--keep", metavar="DIR", type=Path, help="keep the results, executables and PoCL's cache here")
    parser.add_argument("--pause-on", metavar="FILE", type=Path, help="start no command while this file exists")
    return parser.parse_args()


def chosen_programs(options: argparse.Namespace) -> list[str]:
    names = options.only.split(",") if options.only else list(PROGRAMS)
    if unknown := set(names) - set(PROGRAMS):
        raise SystemExit(f"no program is named {', '.join(sorted(unknown))}")
    return names


def timed(command: list[str], environment: dict[str, str], options: argparse.Namespace) -> tuple[float, str]:
    """The seconds from start to exit, and what the command printed."""
    while options.pause_on and options.pause_on.exists():
        time.sleep(1)
    pipe = subprocess.PIPE
    started = time.perf_counter()
    with subprocess.Popen(command, env=environment, stdout=pipe, stderr=pipe, text=True, process_group=0) as process:
        try:
            output, errors = process.communicate(timeout=options.time + PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            raise SystemExit(f"{shlex.join(command)} hung") from None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode != 0:
        raise SystemExit(f"{shlex.join(command)} failed with {process.returncode}:\n{errors}")
    return time.perf_counter() - started, output


def command_of(name: str, options: argparse.Namespace, folder: Path) -> list[str]:
    source = DRIVERS / PROGRAMS[name]
    if source.suffix == ".py":
        frames = ["--size", options.frame_size, "--frames", options.frames] if name == "opencv" else []
        return [options.python, str(source), *frames]
    executable = folder / source.stem
    edited = max(it.stat().st_mtime for it in [source, DRIVERS / "common.hpp"])
    if not executable.exists() or executable.stat().st_mtime < edited:
        libraries = [*LIBRARIES.get(name, []), "-lOpenCL"]
        timed(["g++", "-O2", "-w", str(source), "-o", str(executable), *libraries], dict(os.environ), options)
    return [str(executable)]


def fresh_environment(name: str, folder: Path) -> dict[str, str]:
    """Empty caches for clpace and for the program, beside PoCL's lasting one."""
    home = Path(tempfile.mkdtemp(prefix=f"{name}-", dir=folder))
    (home / "cache").mkdir()
    caches = {"CLPACE_HOME": home / "clpace", "XDG_CACHE_HOME": home / "cache", "POCL_CACHE_DIR": folder / "pocl"}
    # pyclesperanto keeps its binaries under the home folder.
    return ON_THE_CPU | dict(os.environ) | {key: str(path) for key, path in (caches | {"HOME": home}).items()}


def digests(output: str) -> tuple[str, ...]:
    found = tuple(line for line in output.splitlines() if line.startswith("digest "))
    if not found:
        raise SystemExit(f"the program printed no digest:\n{output}")
    return found


def agreement(alone: list[str], under_clpace: list[str]) -> str:
    expected = set(map(digests, alone))
    if len(expected) > 1:
        return "vary alone"
    return "same" if set(map(digests, under_clpace)) == expected else "DIFFER"


def seconds_by_reason(result: Json) -> dict[str, float]:
    reasons: dict[str, float] = defaultdict(float)
    for kernel in result["kernels"]:
        unexplained = BOOSTED if "after_ns" in kernel else "(no reason given)"
        reasons[kernel.get("left_alone", unexplained)] += kernel["total_ns"] / 1e9
    return reasons


def measure(name: str, options: argparse.Namespace, folder: Path) -> Row:
    program = command_of(name, options, folder)
    # This warms PoCL's cache, and leaves the program's own to be filled under `boost`.
    _, first_output = timed(program, fresh_environment(name, folder), options)
    environment = fresh_environment(name, folder)
    saved = folder / f"{name}.json"
    boost = [CLPACE, "boost", "--time", f"{options.time:g}", "--out", str(saved), "--", *program]
    boost_seconds, boost_output = timed(boost, environment, options)
    result = json.loads(saved.read_text())
    if not result["kernels"]:
        raise SystemExit("`boost` saw no kernel")
    alone: list[tuple[float, str]] = []
    boosted: list[tuple[float, str]] = []
    sides = [(program, alone), ([CLPACE, "run", "--", *program], boosted)]
    # The first pair only warms the caches.
    for _ in range(1 + options.pairs):
        for command, runs in sides:
            runs.append(timed(command, environment, options))
        sides.reverse()
    forecast = result.get("forecast", {})
    return Row(
        alone_seconds=median(seconds for seconds, _ in alone[1:]),
        run_seconds=median(seconds for seconds, _ in boosted[1:]),
        predicted_seconds=(forecast.get("kernels_ns", 0) + forecast.get("builds_ns", 0)) / 1e9,
        boost_seconds=boost_seconds,
        outputs=agreement([first_output, *(it for _, it in alone)], [boost_output, *(it for _, it in boosted)]),
        reasons=seconds_by_reason(result),
    )


def print_shares(weights: dict[str, float]) -> None:
    total = sum(weights.values())
    for reason, weight in sorted(weights.items(), key=lambda it: -it[1]):
        if weight > 0.005 * total:
            print(f"    {weight / total:>4.0%}  {reason}", flush=True)


def print_row(name: str, row: Row) -> None:
    print(
        f"{name:<12} {row.alone_seconds:>7.3f} {row.run_seconds:>7.3f} {row.gain:>6.2f} {row.predicted_seconds:>9.3f}"
        f" {row.alone_seconds - row.run_seconds:>7.3f} {sum(row.reasons.values()):>7.3f} {row.boost_seconds:>6.1f}"
        f"  {row.outputs}"
    )
    print_shares(row.reasons)


def print_summary(rows: list[Row], failures: int) -> None:
    gains = [row.gain for row in rows] + [1.0] * failures
    print(f"\n{sum(gain >= GOAL for gain in gains)} of {len(gains)} programs gain {GOAL}, and {failures} failed")
    print(f"geometric mean {geometric_mean(gains):.2f}, least gain {min(gains):.2f}")
    reasons: dict[str, float] = defaultdict(float)
    for row in rows:
        for reason, seconds in row.reasons.items():
            reasons[reason] += seconds
    print("of all the kernels' time:")
    print_shares(reasons)


def main() -> None:
    options = parse_options()
    names = chosen_programs(options)
    rows = []
    print("program        alone     run   gain predicted   saved kernels  boost  outputs (times in s)", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            try:
                row = measure(name, options, folder)
            except SystemExit as failure:
                print(f"{name:<12} {failure}", flush=True)
                continue
            rows.append(row)
            print_row(name, row)
    print_summary(rows, len(names) - len(rows))
    if len(rows) < len(names) or any(row.outputs == "DIFFER" for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
