"""One tuning from Python, with its data in arrays, beside the same from the command line. Needs the wheel."""

import os
import tempfile
import time
import tomllib
from pathlib import Path
from statistics import median

import clpace
import harness
import numpy as np

PATH = harness.ROOT / "examples/transpose.toml"
table = tomllib.loads(PATH.read_text())
source, (name, *_) = PATH.with_name(table.pop("source")).read_text(), table["args"]
array = np.random.default_rng(1).random(table["sizes"]["width"] * table["sizes"]["height"], dtype=np.float32)
job = clpace.Job(source, table.pop("global"), table.pop("args") | {name: array}, more=table)

times: dict[str, list[float]] = {"command": [], "python": []}
with tempfile.TemporaryDirectory() as home:
    os.environ |= harness.COLD | {"CLPACE_HOME": home}
    np.save(Path(home, "data.npy"), array)
    for _ in range(5):
        times["command"].append(harness.clpace("tune", str(PATH), f"--arg={name}.file={home}/data.npy", "--fresh")[0])
        started = time.perf_counter()
        clpace.tune(job, fresh=True)
        times["python"].append(time.perf_counter() - started)
for way, seconds in times.items():
    print(f"{way}: {median(seconds):.2f} s, from {min(seconds):.2f} to {max(seconds):.2f}")
