"""The package's public names."""

from ._calls import Settings, bench, devices, explain, minimize, optimize, pick, scale, tune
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
    "explain",
    "minimize",
    "optimize",
    "pick",
    "scale",
    "tune",
]
