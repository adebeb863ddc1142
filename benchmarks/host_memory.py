"""The peak host memory of a clpace command and all its workers. Linux only; arguments go to clpace."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import CLPACE, COLD


def family(pid: int) -> list[int]:
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [pid] + [int(child) for task in tasks for child in task.read_text().split()]


def mebibytes(pid: int, key: str) -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith(key)) / 1024


def main() -> None:
    peak = {"clpace": 0.0, "largest worker": 0.0, "shared data": 0.0, "workers": 0.0}
    with tempfile.TemporaryDirectory() as home:
        environment = os.environ | COLD | {"CLPACE_HOME": home}
        command = subprocess.Popen([CLPACE, *sys.argv[1:]], env=environment, stdout=subprocess.DEVNULL)
        while command.poll() is None:
            try:
                own, *workers = (mebibytes(pid, "RssAnon") for pid in family(command.pid))
                files = Path(f"/proc/{command.pid}/fd").iterdir()
                shared = sum(it.stat().st_blocks for it in files if "memfd" in str(it.readlink())) / 2048
            except OSError:
                continue  # A worker ended while it was being read.
            now = [own, max(workers, default=0), shared, len(workers)]
            peak = {name: max(peak[name], value) for name, value in zip(peak, now, strict=True)}
            time.sleep(0.1)
    print("peak, in MiB:", ", ".join(f"{name} {value:.0f}" for name, value in peak.items()))


if __name__ == "__main__":
    main()
