"""Carrying a tuning's messages to Ray actors, one for each device."""

from collections.abc import Sequence
from typing import Any

import ray
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from . import _native
from ._calls import call_on, devices, encoded
from ._errors import NoDeviceError
from ._job import JobLike, spec
from ._result import Result

# Ray would hide every GPU from a task that reserves none.
VISIBLE = {
    f"RAY_EXPERIMENTAL_NOSET_{name}": "1"
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "ONEAPI_DEVICE_SELECTOR")
}


class Device:
    """The actor. It reads the job's arrays from Ray's object store."""

    def __init__(self, job: JobLike, settings: dict[str, Any]) -> None:
        inline, arrays = spec(job)
        self.node = _native.ClusterWorkerHandle(encoded(inline), arrays, encoded(settings))

    def answer(self, request: str) -> str | None:
        return self.node.answer(request)


def _listed() -> list[Any]:
    try:
        return list(devices()["devices"])
    except NoDeviceError:
        return []


def _on(machine: str, work: Any) -> Any:
    place = NodeAffinitySchedulingStrategy(machine, soft=False)
    return ray.remote(work).options(num_cpus=0, scheduling_strategy=place, runtime_env={"env_vars": VISIBLE})


def _actors(
    nodes: Sequence[Any], lists: Sequence[Any], chosen: Sequence[tuple[int, int]], job: Any, settings: dict[str, Any]
) -> list[Any]:
    """One for each chosen device. Where Ray manages a node's GPUs, each actor reserves one and sees only that."""
    actors, reserved = [], [0] * len(nodes)
    for nth, index in chosen:
        machine, managed = nodes[nth]["NodeID"], int(nodes[nth]["Resources"].get("GPU", 0))
        device = next(it for it in lists[nth] if it["index"] == index)
        if device["type"] != "gpu" or not managed:
            actors.append(_on(machine, Device).remote(job, settings | {"device": index}))
        elif reserved[nth] < managed:
            reserved[nth] += 1
            place = NodeAffinitySchedulingStrategy(machine, soft=False)
            actor: Any = ray.remote(Device).options(num_cpus=0, num_gpus=1, scheduling_strategy=place)
            actors.append(actor.remote(job, settings | {"device": device["name"]}))
    return actors


def _got(reference: Any, instead: Any = None) -> Any:
    try:
        return ray.get(reference)
    except RayError:
        return instead


def drive(actors: Sequence[Any], job: JobLike, request: dict[str, Any]) -> Result:
    """Tunes on actors that have `Device`'s `answer`."""
    return call_on(job, request, len(actors), lambda nth, text: _got(actors[nth].answer.remote(text)))


def tune(job: JobLike, request: dict[str, Any]) -> Result:
    if not ray.is_initialized():
        raise NoDeviceError("Ray is not connected\n  fix: call `ray.init()` first")
    nodes = [node for node in ray.nodes() if node["Alive"]]
    lists = [_got(it, []) for it in [_on(node["NodeID"], _listed).remote() for node in nodes]]
    shared, settings = ray.put(job), request["settings"]
    chosen = _native.like_devices(encoded(lists), encoded(settings))
    actors = _actors(nodes, lists, chosen, shared, settings)
    try:
        return drive(actors, job, request)
    finally:
        for actor in actors:
            ray.kill(actor)
