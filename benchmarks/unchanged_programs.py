"""What the hook costs a launch, and what `boost` gains. Needs OpenCL's headers; CLPACE_DEVICE=gpu takes a GPU."""

import os
import subprocess
import tempfile
from statistics import median

from harness import CLPACE, ROOT, clpace, compile_program, run, timed_program

SOURCE = str(ROOT / "benchmarks/programs/kernels.cl")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    os.environ["CLPACE_HOME"] = folder
    compile_program("tiny")
    compile_program("launch")

    # A winner for local size 1 is stored. With 256, `run` has to look each launch up and leave it alone.
    subprocess.run([CLPACE, "boost", "--", "./tiny", SOURCE, "100", "1"], capture_output=True, check=True)
    ways = {"alone": [], "trace": [CLPACE, "trace", "--"], "run": [CLPACE, "run", "--"]}
    cases = [(name, [*way, "./tiny", SOURCE, "100000", "256"]) for name, way in ways.items()]
    cases.append(("run, changed", [*ways["run"], "./tiny", SOURCE, "100000", "1"]))
    rounds = [[run(command, cold=False)[1]["ns"] for _, command in cases] for _ in range(21)]
    for (name, _), times in zip(cases, zip(*rounds, strict=True), strict=True):
        print(f"{name}: {median(times):.0f} ns a launch, from {min(times):.0f} to {max(times):.0f}")
    for launches in (10**6, 10**7):
        result = run([*ways["trace"], "./tiny", SOURCE, str(launches), "256"], cold=False)[1]
        print(f"{launches} traced launches: {result['peak_kib'] / 1024:.1f} MiB")

    for kernel, size, local, length in (
        ("smooth", 2**24, 1, 2**24),
        ("smooth", 16777213, 0, 16777213),
        ("product", 4096, 256, 4096**2),
    ):
        program = ["env", f"LEN={length}", "./launch", SOURCE, str(size), str(local), str(size), kernel]
        subprocess.run([CLPACE, "boost", "--", *program], stdout=subprocess.DEVNULL, check=True)
        before, after = timed_program(program), timed_program([*ways["run"], *program])
        gain, is_same = before.work_seconds / after.work_seconds, before.output == after.output
        print(f"{kernel} at {size}, local {local}: {gain:.2f} times faster, same output: {is_same}")
    subprocess.run([CLPACE, "trace", "--capture=product", "--", *program], capture_output=True, check=True)
    print("tune finds", clpace("tune", "product-capture/job.toml", cold=False)[1]["gain_over_default"]["speedup"])
