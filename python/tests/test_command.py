"""The command that the wheel carries."""

import json
import subprocess
import sys
import tomllib
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).parents[2]
SCRIPT = """
import numpy as np, pyopencl as cl, pyopencl.array as arrays
platform = next(it for it in cl.get_platforms() if "Portable" in it.name)
queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
data = arrays.to_device(queue, np.zeros(2**21, np.float32))
source = "kernel void count(global float *x) { x[get_global_id(0)] += 1; }"
count = cl.Program(queue.context, source).build().count
for _ in range(5):
    count(queue, data.shape, (1,), data.data)
assert (data.get() == 5).all()
"""


def command(*arguments):
    program = Path(sys.executable).with_name("clpace")
    return subprocess.run([program, *arguments], check=True, stdout=subprocess.PIPE, text=True).stdout


def test_a_pyopencl_script_is_traced_and_sped_up():
    for name in ("trace", "boost", "run"):
        command(name, "--time=300", "--out=result.json", "--", sys.executable, "-c", SCRIPT)
        (kernel,) = json.loads(Path("result.json").read_text())["kernels"]
        assert (kernel["launches"], kernel["changed"]) == (5, 5 if name == "run" else 0)


def test_the_schema_takes_every_shipped_job_and_no_typo():
    schema = json.loads(command("generate", "schema"))
    paths = [*ROOT.glob("gallery/*/*.toml"), *ROOT.glob("examples/*.toml")]
    jobs = [tomllib.loads(path.read_text()) for path in paths if path.name != "workload.toml"]
    for job in jobs:
        jsonschema.validate(job, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(jobs[0] | {"globl": 1}, schema)


def test_completions_and_the_man_page_know_every_commands_flags():
    assert "--capture-limit" in command("generate", "completions", "bash")
    assert r"\-\-no\-polish" in command("generate", "man")
