"""Jobs whose data are NumPy arrays."""

import io
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

from ._callbacks import number_of
from ._errors import InputError

Extent = SupportsIndex | str | Iterable[SupportsIndex | str]


@dataclass
class Job:
    """A kernel with its arguments, sizes and parameters. The fields mean what a job file's keys do."""

    source: str | os.PathLike[str] | Callable[[dict[str, Any]], str]
    """OpenCL C, the `Path` of a file of it, or a function that makes it from the parameters."""
    global_size: Extent
    args: Mapping[str, Any] | Sequence[Any] = field(default_factory=dict)
    """By name or in order: arrays, numbers, expressions, or dicts of a buffer's keys."""
    expect: Mapping[str, Any] | Sequence[Any] = field(default_factory=dict)
    """The right contents of outputs: by name, or in order with `None` for the other arguments."""
    local_size: Extent | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    constraints: Sequence[str] = ()
    sizes: Mapping[str, Any] = field(default_factory=dict)
    kernel: str | None = None
    options: str = ""
    pad: bool = False
    more: Mapping[str, Any] = field(default_factory=dict)
    """Any other keys of a job file."""
    check: Mapping[str, Callable[[Any, Any], Any]] = field(default_factory=dict)
    """For an output, a function of it and its right answer. It rejects by returning false, or by raising."""


JobLike = Job | str | os.PathLike[str]
Arrays = list[tuple[bytes, Any]]
"""Each array's `.npy` header, and a view of its bytes."""


def lent(name: str, value: Any) -> tuple[bytes, Any]:
    """The library borrows an array that is in C order, and a copy of any other."""
    import numpy as np

    if np.ma.is_masked(value):
        raise InputError(
            f"`{name}` has masked items, which a kernel cannot see\n  fix: use `.filled()` or `.compressed()`"
        )
    header = io.BytesIO()
    try:
        array = np.ascontiguousarray(value)
        np.lib.format.write_array_header_2_0(header, np.lib.format.header_data_from_array_1_0(array))
        return header.getvalue(), array.reshape(-1).view(np.uint8)
    except (TypeError, ValueError) as cause:
        raise InputError(f"`{name}` is no array of numbers: {cause}") from None


def spec(job: JobLike) -> tuple[Any, Arrays]:
    """What the extension takes for a job."""
    if not isinstance(job, Job):
        if not isinstance(job, str | os.PathLike) or "{" in os.fspath(job) and not os.path.exists(job):
            raise InputError("a job is a `clpace.Job`, or the path of a job file")
        return {"file": os.path.abspath(job)}, []
    args = _arguments(job)
    inputs, expected = (_take_arrays(args, key) for key in ("file", "expect"))
    is_text = isinstance(job.source, str) and not (job.source.endswith(".cl") and "\n" not in job.source)
    table = {
        "source": None if is_text or callable(job.source) else job.source,
        "global_size": job.global_size,
        "local_size": job.local_size,
        "kernel": job.kernel,
        "options": job.options,
        "pad": job.pad,
        "constraints": job.constraints,
        "sizes": job.sizes,
        "params": job.params,
        "args": args,
        **job.more,
    }
    inline = {
        "source": job.source if is_text else None,
        "writer": number_of(job.source, job) if callable(job.source) else None,
        "checks": {name: number_of(function, job) for name, function in job.check.items()},
        "table": {key: value for key, value in table.items() if value is not None},
        "positional": not isinstance(job.args, Mapping),
        "inputs": list(inputs),
        "expected": list(expected),
    }
    return {"inline": inline}, [lent(*it) for it in (*inputs.items(), *expected.items())]


def has_column_major_arrays(job: JobLike | None) -> bool:
    args = _arguments(job) if isinstance(job, Job) else {}
    arrays = [it for key in ("file", "expect") for it in _take_arrays(args, key).values()]
    return any(getattr(getattr(it, "flags", None), "fnc", False) for it in arrays)


def _arguments(job: Job) -> dict[str, Any]:
    """By name, with a dict of its own for each buffer, which has its `expect` too."""
    given = job.args if isinstance(job.args, Mapping) else {f"argument_{nth}": it for nth, it in enumerate(job.args)}
    answers = () if job.expect is None else job.expect
    if not isinstance(answers, Mapping):
        if len(answers) > len(given):
            raise InputError(f"`expect` has {len(answers)} items for {len(given)} arguments")
        answers = dict(zip(given, answers, strict=False))
    elif answers and not isinstance(job.args, Mapping):
        raise InputError("`args` is in order, so `expect` must be a list too, with `None` for the inputs")
    args = {name: dict(it) if isinstance(it, Mapping) else it for name, it in given.items()}
    args |= {name: {"file": it} for name, it in given.items() if _is_array(it)}
    for name, answer in answers.items():
        if answer is not None:
            if not isinstance(args.setdefault(name, {}), dict):
                raise InputError(f"`{name}` is no buffer, so it has no result to expect")
            if not _is_array(answer) and not isinstance(answer, str | os.PathLike | Mapping):
                raise InputError(f"the expected `{name}` is a {type(answer).__name__}, not a NumPy array")
            args[name]["expect"] = answer
    return args


def _take_arrays(args: dict[str, Any], key: str) -> dict[str, Any]:
    return {name: it.pop(key) for name, it in args.items() if isinstance(it, dict) and _is_array(it.get(key))}


def _is_array(value: Any) -> bool:
    return bool(getattr(value, "ndim", 0))
