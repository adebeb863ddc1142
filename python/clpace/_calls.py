"""The commands as functions. Each releases the GIL, and Ctrl-C stops it."""

import importlib.util
import json
import math
import numbers
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict, Unpack

from . import _native
from ._errors import CheckError, InputError, NoDeviceError
from ._job import Arrays, JobLike, has_column_major_arrays, lent, spec
from ._result import Record, Result

Courier = Callable[[int, str], str | None]


class Settings(TypedDict, total=False):
    """What every function takes, with the meaning of the flags of these names."""

    device: int | str | None
    seed: int
    time: float | None
    timeout: float | None
    fresh: bool


def plain(it: Any) -> Any:
    """What JSON can hold. A number that it or a job file cannot becomes an expression."""
    if isinstance(it, os.PathLike):
        return os.fspath(it)
    if it is None or isinstance(it, str | bool):
        return it
    if isinstance(it, numbers.Integral):
        return int(it) if abs(int(it)) < 2**63 else str(it)
    if isinstance(it, numbers.Real):
        return float(it) if math.isfinite(it) else f"float('{it}')"
    if isinstance(it, Mapping):
        return {str(key): plain(value) for key, value in it.items()}
    if hasattr(it, "tolist") and not isinstance(it, numbers.Complex):
        return plain(it.tolist())
    if isinstance(it, Iterable):
        return [plain(item) for item in it]
    raise InputError(f"clpace cannot take a {type(it).__name__}; write an expression as a string")


def encoded(value: Any) -> str:
    return json.dumps(plain(value))


def call(request: dict[str, Any], arrays: Arrays, nodes: int = 0, courier: Courier | None = None) -> Result:
    fields = {key: value for key, value in request.items() if key not in ("command", "settings")}
    text = encoded({"settings": request["settings"], "command": {request["command"]: fields}})
    document, failure, unsaved, paths = _native.call(text, arrays, nodes, courier)
    result = Result(json.loads(document, object_hook=Record))
    result._paths = paths
    if unsaved is not None:
        refusal = InputError(unsaved)
        refusal.result = result
        raise refusal
    if failure is not None:
        first = next((it.message for it in result.get("trials", []) if "message" in it), None)
        fault = CheckError(failure if first is None else f"{failure}; in the first, {first}")
        fault.result = result
        raise fault
    return result


def call_on(job: JobLike | None, request: dict[str, Any], nodes: int = 0, courier: Courier | None = None) -> Result:
    inline, arrays = (None, []) if job is None else spec(job)
    try:
        return call(request | {"job": inline}, arrays, nodes, courier)
    except CheckError as error:
        if has_column_major_arrays(job):
            error.add_note("A kernel gets every array in C order. For a column-major kernel, pass the array's `.T`.")
        raise


def devices() -> Result:
    """Lists every platform's devices."""
    return call({"command": "devices", "settings": {}}, [])


def bench(job: JobLike, *, cold: bool = False, **settings: Unpack[Settings]) -> Result:
    """Times a job's default configuration. A job is a `Job`, or the path of a job file or a folder of them."""
    return call_on(job, {"command": "bench", "settings": settings, "cold": cold})


def explain(job: JobLike, *, warp: int | None = None, rewrites: bool = True, **settings: Unpack[Settings]) -> Result:
    """Says why a job is slow, line by line. A race or an access out of bounds raises `CheckError`."""
    search = {"warp": warp, "skip_rewrites": not rewrites}
    return call_on(job, {"command": "explain", "settings": settings, "search": search})


def tune(
    job: JobLike,
    *,
    budget: int | None = None,
    strategy: Literal["exhaustive", "guided", "random"] | None = None,
    workers: int | None = None,
    objective: str | Sequence[str] = (),
    cluster: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Finds the fastest configuration that is right, or the best by an `objective` such as `"energy"`.

    Two objectives give a Pareto front. With `cluster`, the trials run on Ray's nodes.
    """
    objectives = [objective] if isinstance(objective, str) else objective
    search = {"budget": budget, "strategy": strategy, "workers": workers, "objectives": objectives}
    request = {"command": "tune", "settings": settings, "search": search}
    if cluster:
        if importlib.util.find_spec("ray") is None:
            raise NoDeviceError("Ray is not installed\n  fix: install clpace with its `ray` extra")
        from . import _cluster

        return _cluster.tune(job, request)
    return call_on(job, request)


def optimize(
    job: JobLike,
    *,
    into: str | os.PathLike[str] | None = None,
    workers: int | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """Rewrites a job's kernels to give the same bits in less time, and writes the new job to the folder `into`."""
    search = {"into": into, "workers": workers}
    return call_on(job, {"command": "optimize", "settings": settings, "search": search})


def pick(job: JobLike | None = None, **settings: Unpack[Settings]) -> Result:
    """Ranks the devices: by running a job on each, or else by what is known of them."""
    return call_on(job, {"command": "pick", "settings": settings})


def probe(**settings: Unpack[Settings]) -> Result:
    """Measures each device's ceilings, and stores them for rooflines."""
    return call({"command": "probe", "settings": settings}, [])


def split(
    job: JobLike, *, devices: Iterable[int | str] = (), partition: Iterable[int] = (), **settings: Unpack[Settings]
) -> Result:
    """Runs a job on several devices at once, or on parts of one with these numbers of compute units."""
    team = {"devices": [str(device) for device in _listed(devices)], "partition": partition}
    return call_on(job, team | {"command": "split", "settings": settings})


def trace(
    program: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    every: bool = False,
    capture: str | None = None,
    launch: int = 1,
    into: str | os.PathLike[str] | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """Runs a program with its arguments, and says where its device time goes. The result has its `exit_code`.

    A `launch` of the kernel `capture` becomes a job in the new folder `into`.
    """
    wanted = {"program": _listed(program), "every": every, "capture": capture, "launch": launch, "into": into}
    return call(wanted | {"command": "trace", "settings": settings}, [])


def tsp(
    cities: str | os.PathLike[str] | Iterable[Iterable[float]],
    *,
    ants: int | None = None,
    tours: float | None = None,
    target: float | None = None,
    local_search: bool = True,
    **settings: Unpack[Settings],
) -> Result:
    """Finds a short tour through the cities of a file, or through rows of x and y, which are numbered from 1."""
    given = {"file" if isinstance(cities, str | os.PathLike) else "cities": cities}
    search = {"cities": given, "ants": ants, "tours": tours, "target": target, "local_search": local_search}
    return call(search | {"command": "tsp", "settings": settings}, [])


def scale(
    job: JobLike,
    over: Mapping[str, Iterable[Any]],
    *,
    baseline_device: int | str | None = None,
    tune: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Sweeps a job over the values of one or two sizes or parameters."""
    sweeps = [f"{name}={','.join(map(str, _listed(values)))}" for name, values in over.items()]
    baseline_device = None if baseline_device is None else str(baseline_device)
    request = {"command": "scale", "settings": settings, "baseline_device": baseline_device, "tune": tune}
    return call_on(job, request | {"over": sweeps})


def minimize(
    objective: str | os.PathLike[str],
    bounds: Iterable[Any],
    *,
    dim: int | None = None,
    data: Any = None,
    constraints: str | Sequence[str] = (),
    start: Iterable[float] | None = None,
    method: Literal["de", "pso", "sa", "ga"] = "de",
    evaluations: float | None = None,
    target: float | None = None,
    population: int | None = None,
    polish: bool = True,
    fp64: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Minimises OpenCL C, a file or a built-in. `bounds` has a pair for each dimension, or one for all `dim`.

    `data` is a dict of arrays, or a DataFrame.
    """
    pairs = _listed(bounds)
    arrays = {name: lent(name, array) for name, array in ({} if data is None else data).items()}
    request = {
        "command": "minimize",
        "settings": settings,
        "source": objective,
        "bounds": pairs if any(isinstance(it, list) for it in pairs) else [pairs],
        "dim": dim,
        "data": list(arrays),
        "constraints": _listed(constraints),
        "start": start,
        "method": method,
        "evaluations": evaluations,
        "target": target,
        "population": population,
        "polish": polish,
        "fp64": fp64,
    }
    return call(request, list(arrays.values()))


def _listed(values: Any) -> list[Any]:
    values = plain(values)
    return values if isinstance(values, list) else [values]
