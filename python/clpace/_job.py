"""Jobs whose data are NumPy arrays."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ._errors import Error, InputError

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


class Files:
    """A private folder through which arrays reach the library."""

    def __init__(self, folder: str) -> None:
        self.folder = folder

    def save(self, name: str, array: Any) -> str:
        import numpy as np

        path = os.path.join(self.folder, "".join(c if c.isalnum() else "_" for c in name) + ".npy")
        while os.path.exists(path):
            path = path.removesuffix(".npy") + "_.npy"
        try:
            np.save(path, np.ascontiguousarray(array), allow_pickle=False)
        except ValueError as cause:
            raise InputError(f"`{name}` is no array of numbers: {cause}") from None
        return path

    def setting(self, name: str, value: Any) -> Any:
        """An array becomes a buffer's `file`, where it may also stand among other keys."""
        if isinstance(value, Mapping):
            return {
                key: self.save(name, it) if key == "file" and hasattr(it, "ndim") else it for key, it in value.items()
            }
        return {"file": self.save(name, value)} if getattr(value, "ndim", 0) else value

    def spec(self, job: JobLike) -> Any:
        """What the extension takes for a job."""
        if not isinstance(job, Job):
            return os.path.abspath(job)
        args = {name: self.setting(name, value) for name, value in _by_name(job.args).items()}
        expected = job.expect.items() if isinstance(job.expect, Mapping) else zip(list(args), job.expect, strict=False)
        if not isinstance(job.expect, Mapping) and len(job.expect) > len(args):
            raise InputError(f"`expect` has {len(job.expect)} items for {len(args)} arguments")
        for name, answer in expected:
            if answer is not None:
                if not isinstance(args.setdefault(name, {}), Mapping):
                    raise InputError(f"`{name}` is no buffer, so it has no result to expect")
                args[name] = {**args[name], "expect": self.save(f"expected {name}", answer)}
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
        table = {key: value for key, value in table.items() if value is not None}
        return {"source": job.source, "table": table, "positional": not isinstance(job.args, Mapping)}


def _by_name(values: Mapping[str, Any] | Sequence[Any]) -> Mapping[str, Any]:
    return values if isinstance(values, Mapping) else {f"argument_{nth}": it for nth, it in enumerate(values)}


@contextmanager
def files() -> Iterator[Files]:
    with tempfile.TemporaryDirectory(prefix="clpace") as folder:
        try:
            yield Files(folder)
        except Error as error:
            # An array's file has its name.
            error.args = (str(error).replace(folder + os.sep, "").replace(".npy: the file", ": the array"),)
            raise
