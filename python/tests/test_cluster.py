import sqlite3
import threading
import time

import clpace
import numpy as np
import pytest
from local_cluster import local_cluster

SOURCE = "kernel void k(global const float *x, global float *y) { y[get_global_id(0)] = x[get_global_id(0)] + V / 99; }"
VALUES = range(24)


@pytest.fixture
def cluster():
    with local_cluster(2) as cluster:
        yield cluster


def stored_trials(tmp_path):
    try:
        with sqlite3.connect(f"file:{tmp_path}/home/store.sqlite?mode=ro", uri=True) as store:
            return store.execute("SELECT count(*) FROM trials").fetchone()[0]
    except sqlite3.Error:
        return 0


def test_with_a_node_killed_midway_every_configuration_has_one_result(cluster, tmp_path):
    def kill():
        while stored_trials(tmp_path) < 4:
            time.sleep(0.01)
        cluster.remove_node(next(iter(cluster.worker_nodes)), allow_graceful=False)

    # A new name keeps the driver's cache from making the trials instant.
    source = SOURCE.replace("void k", f"void k{time.time_ns()}")
    x = np.arange(256, dtype=np.float32)
    job = clpace.Job(source, 256, {"x": x}, {"y": x}, local_size=16, params={"V": VALUES})
    threading.Thread(target=kill, daemon=True).start()
    result = clpace.tune(job, cluster=True)
    assert sorted(trial.params["V"] for trial in result.trials) == list(VALUES)
    assert all(trial.kernel for trial in result.trials) and result.best
    assert "1 of 2 nodes were lost" in [note.message for note in result.notes]
    assert stored_trials(tmp_path) == len(VALUES)
    assert all(trial.reused for trial in clpace.tune(job).trials)


def test_actors_reserve_the_gpus_that_ray_counts():
    with local_cluster(1, gpus=2):
        import ray
        from clpace import _cluster

        cards = [{"index": index, "type": "gpu", "name": "card"} for index in range(3)]
        job = clpace.Job(SOURCE, 256, {"x": np.zeros(256, np.float32)}, {}, params={"V": VALUES})
        actors = _cluster._actors(ray.nodes(), [cards], [(0, 0), (0, 1), (0, 2)], job, {})
        seen = ray.get([actor.__ray_call__.remote(lambda _: ray.get_gpu_ids()) for actor in actors])
        assert sorted(int(gpu) for [gpu] in seen) == [0, 1]
