"""What can go wrong, by what the caller can do about it."""

from typing import Any


class Error(Exception):
    """The base of clpace's exceptions."""


class InputError(Error, ValueError):
    """The job or an argument is at fault. A kernel that does not build counts too."""

    result: Any = None
    """The whole `Result`, where the work was done and only a file could not be written."""


class CheckError(Error):
    """The kernel ran, but its output cannot be trusted."""

    result: Any = None
    """The whole `Result`, where there is one."""


class NoDeviceError(Error):
    """No usable device was found."""
