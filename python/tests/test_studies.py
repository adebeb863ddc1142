"""Comparing, exporting, probing, splitting, touring and tracing."""

import subprocess
import sys
from pathlib import Path

import clpace
import numpy as np
import pytest

SOURCE = "kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = GAIN * x[get_global_id(0)]; }"
X = np.arange(4096, dtype=np.float32)


def job(gain=2, x=X):
    return clpace.Job(SOURCE, 4096, {"x": x, "y": {"len": 4096}}, options=f"-DGAIN={gain}")


def test_two_jobs_keep_their_own_arrays():
    assert clpace.compare(job(), job(), time=0.05).outputs.verdict == "same"
    assert clpace.compare(job(), job(x=X + 1), time=0.05).outputs.verdict == "not-compared"
    with pytest.raises(clpace.CheckError, match="outputs differ") as caught:
        clpace.compare(job(), job(gain=3), fail_if_slower=0.9, time=0.05)
    assert caught.value.result.interleaved


def test_a_result_is_compared_from_memory_or_from_its_file():
    before = clpace.bench(job(), time=0.05)
    before.save("before.json")
    assert before.date and before.job.source_digest
    assert clpace.compare(before, job(gain=3), time=0.05).outputs.verdict == "different"
    assert clpace.compare("before.json", before).ratio.median == 1


def test_a_comparison_refuses_what_it_cannot_mean():
    with pytest.raises(clpace.InputError, match="0.05"):
        clpace.compare(job(), job(), fail_if_slower=5)
    with pytest.raises(clpace.InputError, match="two jobs"):
        clpace.compare(job())
    with pytest.raises(clpace.InputError, match="no single kernel time"):
        clpace.compare(clpace.devices(), job())


def test_a_folder_is_timed_and_compared_with_a_revision():
    Path("jobs").mkdir()
    Path("jobs/k.cl").write_text(SOURCE.replace("GAIN", "2"))
    Path("jobs/k.toml").write_text("source = 'k.cl'\nglobal = 64")
    for words in ("init -q", "add jobs", "-c user.name=t -c user.email=t@example.org commit -qm first"):
        subprocess.run(["git", *words.split()], check=True)
    times = clpace.bench("jobs", time=0.05)
    assert len(times.to_dataframe()) == 1 and len(times.commit) >= 40
    Path("jobs/k.cl").write_text(SOURCE.replace("GAIN", "3"))
    with pytest.raises(clpace.CheckError) as caught:
        clpace.compare("jobs", against="HEAD", time=0.05)
    assert [it.status for it in caught.value.result.jobs] == ["output-changed"]
    Path("jobs/k.toml").write_text("source = ")
    with pytest.raises(clpace.InputError, match="k.toml:1"):
        clpace.bench("jobs")


def test_a_winner_is_exported_from_the_store_or_from_its_result():
    tuned = clpace.tune(job(), budget=2)
    assert clpace.export(job()).best.local == tuned.best.local
    assert clpace.export(tuned, header="k.h").best.origin == "tuned"
    assert "#define" in Path("k.h").read_text()
    tuned.save("tuned.json")
    with pytest.raises(clpace.InputError, match="inputs"):
        clpace.export("tuned.json", header="tuned.json")


def test_a_probe_gives_a_roofline():
    assert clpace.probe(time=1).devices[0].global_gbps > 0
    assert clpace.bench(job(), time=0.05).roofline.peak_gbps > 0


def test_a_job_is_split_between_parts_of_a_device(monkeypatch):
    monkeypatch.setenv("POCL_MAX_PTHREAD_COUNT", "2")
    assert len(clpace.split(job(), partition=[1, 1], time=0.5).devices) == 2


def test_a_tour_goes_through_an_array_or_a_file():
    points = np.array([[0, 0], [4, 3], [4, 0], [0, 3], [2, 0]])
    result = clpace.tsp(points, tours=200)
    assert result.length == 14 and sorted(result.tour) == [1, 2, 3, 4, 5]
    np.savetxt("cities.csv", points, delimiter=",")
    assert clpace.tsp("cities.csv", tours=200).length == 14
    with pytest.raises(clpace.InputError, match="cities"):
        clpace.tsp([[1, 2, 3]])


def test_a_program_is_traced():
    program = Path(__file__).parents[2] / "examples/program.c"
    subprocess.run(["cc", program, "-o", "program", "-l:libOpenCL.so.1"], check=True)
    result = clpace.trace(["./program"])
    assert result.exit_code == 0 and result.kernels[0].launches > 0
    assert clpace.trace([sys.executable, "-c", "raise SystemExit(7)"]).exit_code == 7
    with pytest.raises(clpace.InputError, match="cannot run"):
        clpace.trace("./absent")
