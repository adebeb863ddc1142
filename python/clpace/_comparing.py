"""The functions that take earlier results as well as jobs."""

import json
import os
from typing import Any, Unpack

from ._calls import Settings, call
from ._errors import InputError
from ._job import Arrays, JobLike, spec
from ._result import Result


def compare(
    old: JobLike | Result,
    new: JobLike | Result | None = None,
    *,
    against: str | None = None,
    fail_if_slower: float | None = None,
    allow_different_outputs: bool = False,
    **settings: Unpack[Settings],
) -> Result:
    """Says whether `new` is faster than `old`. Each is a job, or a result of `bench` or `tune`, or a saved one's path.

    With `fail_if_slower`, a share such as 0.05, a larger slowdown or another output raises `CheckError`.
    With `against`, `old` is a folder, whose jobs are each compared with themselves at that git revision.
    """
    gate = {"settings": settings, "fail_if_slower": fail_if_slower, "allow_different_outputs": allow_different_outputs}
    if against is not None and new is None and isinstance(old, str | os.PathLike):
        return call(gate | {"command": "against", "folder": old, "against": against}, [])
    if against is not None or new is None:
        raise InputError("`compare` takes two jobs or results, or else one folder and `against`")
    (old_spec, old_arrays), (new_spec, new_arrays) = _job_or_result(old), _job_or_result(new)
    request = {"command": "compare", "old": old_spec, "new": new_spec, "old_arrays": len(old_arrays)}
    return call(gate | request, old_arrays + new_arrays)


def export(
    job: JobLike | Result, *, header: str | os.PathLike[str] | None = None, **settings: Unpack[Settings]
) -> Result:
    """Gives the stored winners of a job, or those of a result of `tune`, and writes them to the C file `header`."""
    tuned, arrays = _job_or_result(job)
    return call({"command": "export", "settings": settings, "tuned": tuned, "header": header}, arrays)


def _job_or_result(it: JobLike | Result) -> tuple[dict[str, Any], Arrays]:
    if isinstance(it, Result):
        return {"result": json.dumps(it)}, []
    job, arrays = spec(it)
    return {"job": job}, arrays
