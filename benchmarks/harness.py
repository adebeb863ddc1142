"""Running clpace and its peers as whole processes, with cold caches and an empty store."""

import json
import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parent.parent
CLPACE = os.environ.get("CLPACE", str(ROOT / "target/release/clpace"))
COLD = {"CUDA_CACHE_DISABLE": "1", "POCL_KERNEL_CACHE": "0", "PYOPENCL_NO_CACHE": "1"}

Json = dict[str, Any]


def run(command: list[str], cold: bool = True) -> tuple[float, Json]:
    """The seconds from start to exit, and the JSON that the command printed."""
    with tempfile.TemporaryDirectory() as home:
        environment = {"CLPACE_HOME": home} | os.environ | (COLD if cold else {})
        started = time.perf_counter()
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        seconds = time.perf_counter() - started
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return seconds, json.loads(done.stdout[done.stdout.index("{") :])


def clpace(*arguments: str, cold: bool = True) -> tuple[float, Json]:
    return run([CLPACE, *arguments, "--json"], cold)


def compile_program(name: str) -> None:
    """Builds one of the C programs into the working directory."""
    shared = ROOT / "crates/cli/tests/cli/programs"
    own = ROOT / f"benchmarks/programs/{name}.c"
    source = own if own.exists() else shared / own.name
    subprocess.run(["cc", "-O2", f"-I{shared}", source, "-o", name, "-l:libOpenCL.so.1"], check=True)


@dataclass
class ProgramRun:
    output: str
    # What the program says that its work took.
    work_seconds: float
    wall_seconds: float


def timed_program(command: list[str]) -> ProgramRun:
    started = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    work_ns = int(done.stderr.partition(" took ")[2].split()[0])
    return ProgramRun(done.stdout, work_ns / 1e9, time.perf_counter() - started)


def any_of(settings: list[Json]) -> str:
    """A condition for `--where` that only these settings meet."""
    return " or ".join(" and ".join(f"{name} == {value}" for name, value in it.items()) for it in settings)
