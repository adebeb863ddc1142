"""A tuning on two Ray nodes whose devices are simulated: each trial sleeps. Needs the wheel and Ray."""

import json
import os
import tempfile
import time
from typing import Any

import clpace
from clpace import _native
from clpace._calls import encoded
from clpace._job import spec
from local_cluster import local_cluster

TRIALS, SLEEP = 160, 0.25
SOURCE = "kernel void k(global float *y) { y[get_global_id(0)] = 1; }"
JOB = clpace.Job(SOURCE, 64, local_size=8, params={"V": list(range(TRIALS))})
REQUEST = {"command": "tune", "settings": {"fresh": True}, "search": {}}
DESCRIBE = json.dumps({"Describe": {}})


class Sleeper:
    """Describes a real device, and holds the finals on it. Its trials are a real one's, after a sleep."""

    def __init__(self, description: str, trial: dict[str, Any]) -> None:
        self.description, self.trial = description, trial

    def answer(self, request: str) -> str | None:
        match json.loads(request):
            case {"Describe": _}:
                return self.description
            case {"Try": tickets}:
                time.sleep(SLEEP * len(tickets))
                return json.dumps({"Ok": [[it, self.trial | {"params": {"V": it["values"][0]}}] for it in tickets]})
        finalist = node()
        finalist.answer(DESCRIBE)
        return finalist.answer(request)


def node() -> _native.ClusterWorkerHandle:
    return _native.ClusterWorkerHandle(encoded(spec(JOB)[0]), [], "{}")


with tempfile.TemporaryDirectory() as home:
    os.environ["CLPACE_HOME"] = home
    description, trial = node().answer(DESCRIBE), json.loads(json.dumps(clpace.tune(JOB, budget=1).trials[0]))
    with local_cluster(2):
        import ray
        from clpace import _cluster

        machines, times = [it["NodeID"] for it in ray.nodes()], {}
        for count in (1, 2, 16):
            actors = [_cluster._on(machines[nth % 2], Sleeper).remote(description, trial) for nth in range(count)]
            result = _cluster.drive(actors, JOB, REQUEST)
            times[count] = result.search.seconds
            print(
                f"{count} actors: {len(result.trials)} trials in {times[count]:.1f} s, {times[1] / times[count]:.2f}x"
            )
