"""Jobs whose data are NumPy arrays."""

import io
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._errors import InputError

Extent = int | str | Sequence[int | str]


@dataclass
class Job:
    """A kernel with its arguments, sizes and parameters. The fields mean what a job file's keys do."""

    source: str
    """OpenCL C."""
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


JobLike = Job | str | os.PathLike[str]
Arrays = list[tuple[bytes, Any]]
"""Each array's `.npy` header, and a view of its bytes."""


def lent(name: str, value: Any) -> tuple[bytes, Any]:
    """The library reads an array where it lies. Only one that is not contiguous is copied."""
    import numpy as np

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
        return os.path.abspath(job), []
    given = job.args if isinstance(job.args, Mapping) else {f"argument_{nth}": it for nth, it in enumerate(job.args)}
    if not isinstance(job.expect, Mapping) and len(job.expect) > len(given):
        raise InputError(f"`expect` has {len(job.expect)} items for {len(given)} arguments")
    answers = job.expect if isinstance(job.expect, Mapping) else dict(zip(given, job.expect, strict=False))
    args = {name: {"file": it} if _is_array(it) else it for name, it in given.items()}
    inputs: dict[str, Any] = {}
    expected = {name: it for name, it in answers.items() if it is not None}
    for name, keys in args.items():
        if isinstance(keys, Mapping):
            inputs |= {name: keys["file"]} if _is_array(keys.get("file")) else {}
            expected |= {name: keys["expect"]} if _is_array(keys.get("expect")) else {}
            args[name] = {key: it for key, it in keys.items() if key not in ("file", "expect") or not _is_array(it)}
        elif name in expected:
            raise InputError(f"`{name}` is no buffer, so it has no result to expect")
    table = {
        "global": job.global_size,
        "local": job.local_size,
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
        "source": job.source,
        "table": {key: value for key, value in table.items() if value is not None},
        "positional": not isinstance(job.args, Mapping),
        "inputs": list(inputs),
        "expected": list(expected),
    }
    return inline, [lent(*it) for it in (*inputs.items(), *expected.items())]


def _is_array(value: Any) -> bool:
    return bool(getattr(value, "ndim", 0))
