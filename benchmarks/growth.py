"""Each command's time and peak memory, and its Rust and Python forms' times: small, usual and ten times that.

It needs GNU time, OpenCL's headers, the wheel, and `cargo build --release --example timed_call`. Arguments
name the commands to run. The driver's cache is warm, and the memory is the largest process's, be that clpace,
a worker or a traced program.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import clpace
import numpy as np
from harness import CLPACE, ROOT

TIMED_CALL = os.environ.get("TIMED_CALL", str(ROOT / "target/release/examples/timed_call"))
JOBS, PROGRAMS = ROOT / "benchmarks/jobs", ROOT / "crates/cli/tests/cli/programs"
KERNELS = ROOT / "benchmarks/programs/kernels.cl"
SCALES = (0.01, 1, 10)
# The traced programs take a CPU unless told.
WHERE = "env CLPACE_DEVICE=" + ("gpu" if any(it.type == "gpu" for it in clpace.devices().devices) else "cpu")


@dataclass
class Case:
    line: str
    rust: str | None = ""
    python: Callable[[], object] | None = None


def save(**arrays: np.ndarray) -> None:
    for name, array in arrays.items():
        array.tofile(f"{name}.bin")
        np.save(name, array)


def job_cases(scale: float) -> dict[str, Case]:
    rows = int(2000 * scale)
    u = np.random.default_rng(1).random((rows, 2000), dtype=np.float32)
    v = np.pad(0.25 * (u[1:-1, :-2] + u[1:-1, 2:] + u[:-2, 1:-1] + u[2:, 1:-1]), 1)
    save(u=u, v=v)
    flags = f"{JOBS}/relax.toml --set h={rows} --arg u.file=u.npy --arg v.expect=v.npy"
    rust = f"{rows} {JOBS}/relax.toml u.bin v.bin"
    job = clpace.Job((JOBS / "relax.cl").read_text(), ["w", "h"], {"u": u}, {"v": v}, sizes={"w": 2000, "h": rows})
    return {
        "bench": Case(flags, rust, lambda: clpace.bench(job)),
        "tune": Case(f"{flags} --fresh --budget 24", rust, lambda: clpace.tune(job, fresh=True, budget=24)),
        "export": Case(flags, rust),
        "compare": Case(f"{JOBS}/relax.toml {flags}", rust),
        "scale": Case(
            f"{flags} --over local_x=50,100,200", rust, lambda: clpace.scale(job, {"local_x": [50, 100, 200]})
        ),
        "pick": Case(f"{flags} --fresh", rust, lambda: clpace.pick(job, fresh=True)),
        "portability": Case(f"{flags} --fresh --budget 24", rust),
        "split": Case(f"{flags} --device cpu --partition 1,1", rust),
    }


def other_cases(scale: float) -> dict[str, Case]:
    x = np.linspace(0, 4, int(10_000 * scale), dtype=np.float32)
    data, decay = {"x": x, "y": 2.5 * np.exp(-1.3 * x) + 0.5}, f"{JOBS}/decay.cl"
    save(**data)
    np.savetxt("cities.csv", np.random.default_rng(1).random((int(1000 * scale), 2)), delimiter=",")
    floats, tiny = int(2**20 * scale), f"{WHERE} ./tiny {KERNELS} {int(10_000 * scale)} 256"
    launch = f"{WHERE} ./launch {KERNELS} {floats} 1 {floats} smooth"
    summed = 2**16 * max(1, int(64 * scale))
    return {
        "gallery": Case(f"reduction --set n={summed} --fresh", str(summed)),
        "minimize": Case(
            f"{decay} --dim 3 --bounds=0:5 --data x=x.npy --data y=y.npy --evaluations 2e4",
            f"0 {decay} x.bin y.bin",
            lambda: clpace.minimize(decay, [(0, 5)], dim=3, data=data, evaluations=2e4),
        ),
        "tsp": Case("cities.csv --tours 160 --ants 16 --tour best.tour", "0 cities.csv"),
        "trace": Case(f"--all --out trace.json -- {tiny}", f"0 {tiny}"),
        "report": Case("trace.json", None),
        "boost": Case(f"--fresh -- {launch}", f"0 {launch}"),
        "run": Case(f"-- {launch}", f"0 {launch}"),
    }


SIZELESS = {
    "devices": Case("", "0", clpace.devices),
    "probe": Case("--fresh", "0"),
    "init": Case("mine.cl --force", "0 mine.cl"),
    "store": Case("", "0"),
    "generate": Case("man", None),
}


def output(*line: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(line, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(line)} failed:\n{done.stderr}")
    return done


def measure(name: str, case: Case) -> list[str]:
    """The command's seconds and MiB, then the seconds from Rust and from Python."""
    runs = [output("time", "-f", "%e %M", CLPACE, name, *case.line.split()) for _ in range(2)]
    seconds, kib = runs[-1].stderr.splitlines()[-1].split()
    rust = f"{float(output(TIMED_CALL, name, *case.rust.split()).stdout.split()[-1]):.2f}" if case.rust else ""
    started = time.perf_counter()
    python = f"{time.perf_counter() - started:.2f}" if case.python and case.python() else ""
    return [seconds, str(int(kib) // 1024), rust, python]


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["CLPACE_HOME"] = folder
    Path("mine.cl").write_text((JOBS / "relax.cl").read_text())
    for path in (ROOT / "benchmarks/programs/tiny.c", PROGRAMS / "launch.c"):
        output("cc", "-O2", f"-I{PROGRAMS}", str(path), "-o", path.stem, "-l:libOpenCL.so.1")
    rows: dict[str, list[list[str]]] = {}
    for scale in SCALES:
        for name, case in (job_cases(scale) | other_cases(scale) | (SIZELESS if scale == 1 else {})).items():
            if name in sys.argv[1:] or not sys.argv[1:]:
                rows.setdefault(name, []).append(measure(name, case))
                print(name, scale, *rows[name][-1], file=sys.stderr)
    for name, sizes in rows.items():
        print(f"| `{name}` |", " | ".join(" / ".join(filter(None, cells)) for cells in zip(*sizes, strict=True)), "|")
