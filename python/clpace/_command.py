"""The `clpace` command, as the wheel installs it."""

import sys

from . import _native


def main() -> int:
    return _native.command(["clpace", *sys.argv[1:]])
