"""Results: the command line's JSON documents, with attributes for keys."""

import html
import json
import os
from collections.abc import Sequence
from typing import Any

from . import _native

TABLES = ("trials", "points", "ranking", "history", "devices", "jobs", "results", "kernels", "samples_ns")


class Record(dict[str, Any]):
    """A dict whose keys are also attributes."""

    def __getattr__(self, key: str) -> Any:
        try:
            return self[key]
        except KeyError:
            raise AttributeError(key) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Result(Record):
    """It prints as the command does, and shows its charts in a notebook."""

    _paths: Sequence[str | os.PathLike[str]] = ()
    """The files that the call read or saved."""

    def __repr__(self) -> str:
        return _native.text(json.dumps(self))

    def _repr_html_(self) -> str:
        page = html.escape(_native.page(json.dumps(self)))
        return f'<iframe sandbox="allow-scripts" srcdoc="{page}" style="width:100%;height:44em;border:0"></iframe>'

    def to_dataframe(self) -> Any:
        """A row for each trial, point, device, job, kernel, improvement or sample. Needs pandas."""
        import pandas

        key = next(key for key in TABLES if self.get(key) or key == TABLES[-1])
        return pandas.json_normalize([it if isinstance(it, dict) else {"ns": it} for it in self.get(key, [])])

    def save(self, path: str | os.PathLike[str]) -> None:
        """As `--out` does, for `clpace report` and `clpace compare`. It replaces none of the job's files."""
        _native.save(json.dumps(self, indent=2), path, self._paths)
