"""The functions of a `Job`, which the extension calls by their numbers."""

import json
import weakref
from collections.abc import Callable
from itertools import count
from typing import Any

DTYPES = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}

_functions: dict[int, Callable[..., Any]] = {}
_numbers = count()


def number_of(function: Callable[..., Any], job: object) -> int:
    """The function is known by that number for as long as the job lives."""
    number = next(_numbers)
    _functions[number] = function
    weakref.finalize(job, _functions.pop, number)
    return number


def _find(number: int) -> Callable[..., Any]:
    if number not in _functions:
        raise LookupError("a job's functions stay in the process that made it, so it cannot go to a cluster")
    return _functions[number]


def write_source(number: int, params: str) -> Any:
    return _find(number)(json.loads(params))


def judge(number: int, kind: str, width: int, found: bytes, expected: bytes) -> str | None:
    """What is wrong with the output, if anything."""
    import numpy as np

    shape = (-1, width) if width > 1 else (-1,)
    try:
        verdict = _find(number)(*(np.frombuffer(it, DTYPES[kind]).reshape(shape) for it in (found, expected)))
    except AssertionError as fault:
        return " ".join(str(fault).split()) or "its function's assertion failed"
    return None if verdict is None or np.all(verdict) else "its function rejected it"
