"""The package's public names."""

from ._calls import Settings, bench, devices, explain, minimize, optimize, pick, probe, scale, split, trace, tsp, tune
from ._comparing import compare, export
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
    "compare",
    "devices",
    "explain",
    "export",
    "minimize",
    "optimize",
    "pick",
    "probe",
    "scale",
    "split",
    "trace",
    "tsp",
    "tune",
]
