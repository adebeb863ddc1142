"""Time and tune OpenCL kernels, and minimise functions, on any OpenCL device."""

import sys

from . import _native
from ._calls import Settings, bench, devices, minimize, pick, scale, tune
from ._errors import CheckError, Error, InputError, NoDeviceError
from ._job import Job
from ._result import Record, Result

__all__ = [
    "CheckError",
    "Error",
    "InputError",
    "Job",
    "NoDeviceError",
    "Record",
    "Result",
    "Settings",
    "bench",
    "devices",
    "minimize",
    "pick",
    "scale",
    "tune",
]

# Drivers and kernels run in bare interpreters that load nothing but the extension.
_WORKER = "import sys; sys.path[:] = sys.argv[1:2]; import _native; _native.serve_worker()"
_native.start_workers_with([sys.executable, "-I", "-S", "-c", _WORKER, __path__[0]])
