"""Each command's time and peak memory, at a usual size and at ten times that. Needs GNU time and OpenCL's headers.

The driver's cache is warm, and the memory is the largest process's, be that clpace, a worker or a traced program.
"""

import os
import random
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from harness import CLPACE, ROOT

EXAMPLES, PROGRAMS = ROOT / "examples", ROOT / "crates/cli/tests/cli/programs"
KERNELS = ROOT / "benchmarks/programs/kernels.cl"


def job(times: int) -> str:
    return f"{EXAMPLES}/transpose.toml --set width=1024 --set height={1024 * times}"


def cities(times: int) -> str:
    Path("cities.csv").write_text("".join(f"{random.random()},{random.random()}\n" for _ in range(1000 * times)))
    return "tsp cities.csv --tours 160 --ants 16 --tour best.tour"


def launch(times: int) -> str:
    return f"-- ./launch {KERNELS} {2**20 * times} 1 {2**20 * times} smooth"


CASES: list[tuple[str, str, Callable[[int], str]]] = [
    ("bench", "1024² floats", lambda n: f"bench {job(n)} --out bench{n}.json"),
    ("tune", "1024² floats", lambda n: f"tune {job(n)} --fresh"),
    ("export", "1024² floats", lambda n: f"export {job(n)}"),
    ("compare", "1024² floats", lambda n: f"compare {EXAMPLES}/transpose.toml {job(n)}"),
    ("scale", "1024² floats", lambda n: f"scale {job(n)} --over width=512,1024"),
    ("pick", "1024² floats", lambda n: f"pick {job(n)} --fresh"),
    ("portability", "1024² floats", lambda n: f"portability {job(n)} --fresh --budget 8"),
    ("split", "2²⁰ floats", lambda n: f"split add/vector-add.toml --set n={2**20 * n} --device cpu --partition 1,1"),
    ("gallery", "reduction of 2²² floats", lambda n: f"gallery reduction --set n={2**22 * n} --fresh"),
    ("minimize", "10 dimensions", lambda n: f"minimize ackley --dim {10 * n} --evaluations 1e6 --population 128"),
    ("tsp", "1,000 cities, 160 tours", cities),
    ("trace", "10,000 launches", lambda n: f"trace --all --out trace{n}.json -- ./tiny {KERNELS} {10000 * n} 256"),
    ("report", "that trace", lambda n: f"report trace{n}.json"),
    ("boost", "2²⁰ floats", lambda n: f"boost --fresh {launch(n)}"),
    ("run", "2²⁰ floats", lambda n: f"run {launch(n)}"),
    *((name, "no size", lambda _, name=name: name) for name in ("devices", "probe --fresh", "store", "--help")),
]


def measure(line: str) -> str:
    done = subprocess.run(["time", "-f", "%e %M", CLPACE, *line.split()], capture_output=True, text=True, check=False)
    seconds, kib = done.stderr.splitlines()[-1].split()
    return f"{seconds} s, {int(kib) // 1024} MiB" if done.returncode == 0 else f"failed: {done.stderr[-300:]}"


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["CLPACE_HOME"] = folder
    measure("gallery vector-add --copy add")
    for path in (ROOT / "benchmarks/programs/tiny.c", PROGRAMS / "launch.c"):
        subprocess.run(["cc", "-O2", f"-I{PROGRAMS}", path, "-o", path.stem, "-l:libOpenCL.so.1"], check=True)
    for name, size, line in CASES:
        cells = [[measure(line(n)) for _ in range(2)][1] for n in ((1,) if size == "no size" else (1, 10))]
        print(f"| `{name}` | {size} | {cells[0]} | {''.join(cells[1:])} |", flush=True)
