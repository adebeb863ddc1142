"""Time and tune OpenCL kernels, and minimise functions, on any OpenCL device."""

import sys

from . import _native

# The names load at their first use, so that the `clpace` command starts quickly.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        return getattr(__import__("_api", globals(), level=1), name)

    def __dir__() -> list[str]:
        return __getattr__("__all__")


# Drivers and kernels run in bare interpreters that load nothing but the extension.
_WORKER = "import sys; sys.path[:] = sys.argv[1:2]; import _native; _native.serve_worker()"
_native.start_workers_with([sys.executable, "-I", "-S", "-c", _WORKER, __path__[0]])  # noqa: F405
