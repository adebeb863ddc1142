"""The commands as functions. Each releases the GIL, and Ctrl-C stops it."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from . import _native
from ._errors import CheckError, InputError
from ._job import Arrays, JobLike, lent, spec
from ._result import Record, Result

Courier = Callable[[int, str], str | None]


class Settings(TypedDict, total=False):
    """What every function takes, with the meaning of the flags of these names."""

    device: int | str | None
    seed: int
    time: float | None
    timeout: float | None
    fresh: bool


def encoded(value: Any) -> str:
    def plain(it: Any) -> Any:
        if hasattr(it, "tolist"):
            return it.tolist()
        if isinstance(it, Iterable):
            return dict(it) if isinstance(it, Mapping) else list(it)
        raise InputError(f"clpace cannot take a {type(it).__name__}; write an expression as a string")

    return json.dumps(value, default=plain)


def call(request: dict[str, Any], arrays: Arrays, nodes: int = 0, courier: Courier | None = None) -> Result:
    document, failure = _native.call(encoded(request), arrays, nodes, courier)
    result = Result(json.loads(document, object_hook=Record))
    if failure is not None:
        first = next((it.message for it in result.get("trials", []) if "message" in it), None)
        error = CheckError(failure if first is None else f"{failure}; in the first, {first}")
        error.result = result
        raise error
    return result


def call_on(job: JobLike | None, request: dict[str, Any], nodes: int = 0, courier: Courier | None = None) -> Result:
    inline, arrays = (None, []) if job is None else spec(job)
    return call(request | {"job": inline}, arrays, nodes, courier)


def devices() -> Result:
    """Lists every platform's devices."""
    return call({"command": "devices", "settings": {}}, [])


def bench(job: JobLike, *, cold: bool = False, **settings: Unpack[Settings]) -> Result:
    """Times a job's default configuration. A job is a `Job`, or the path of a job file."""
    return call_on(job, {"command": "bench", "settings": settings, "cold": cold})


def tune(
    job: JobLike,
    *,
    budget: int | None = None,
    strategy: Literal["exhaustive", "guided", "random"] | None = None,
    workers: int | None = None,
    cluster: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Finds the fastest configuration that is right. With `cluster`, the trials run on Ray's nodes."""
    request = {"command": "tune", "settings": settings, "budget": budget, "strategy": strategy, "workers": workers}
    if cluster:
        from . import _cluster

        return _cluster.tune(job, request)
    return call_on(job, request)


def pick(job: JobLike | None = None, **settings: Unpack[Settings]) -> Result:
    """Ranks the devices: by running a job on each, or else by what is known of them."""
    return call_on(job, {"command": "pick", "settings": settings})


def scale(
    job: JobLike,
    over: Mapping[str, Iterable[Any]],
    *,
    baseline_device: str | None = None,
    tune: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Sweeps a job over the values of one or two sizes or parameters."""
    sweeps = [f"{name}={','.join(map(str, values))}" for name, values in over.items()]
    request = {"command": "scale", "settings": settings, "baseline_device": baseline_device, "tune": tune}
    return call_on(job, request | {"over": sweeps})


def minimize(
    objective: str,
    bounds: Sequence[Sequence[float]],
    *,
    dim: int | None = None,
    data: Mapping[str, Any] | None = None,
    constraints: Sequence[str] = (),
    start: Sequence[float] | None = None,
    method: Literal["de", "pso", "sa", "ga"] = "de",
    evaluations: float | None = None,
    target: float | None = None,
    population: int | None = None,
    polish: bool = True,
    fp64: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Minimises OpenCL C, a file or a built-in. `bounds` has a pair for each dimension, or one for all `dim`."""
    arrays = {name: lent(name, array) for name, array in (data or {}).items()}
    request = {
        "command": "minimize",
        "settings": settings,
        "source": objective,
        "bounds": bounds,
        "dim": dim,
        "data": list(arrays),
        "constraints": constraints,
        "start": start,
        "method": method,
        "evaluations": None if evaluations is None else int(evaluations),
        "target": target,
        "population": population,
        "polish": polish,
        "fp64": fp64,
    }
    return call(request, list(arrays.values()))
