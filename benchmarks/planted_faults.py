"""Which of the planted faults `explain` and Oclgrind find, and how long each takes. Needs OpenCL's headers."""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from statistics import median

from harness import CLPACE, COLD, ROOT, compile_program

SOURCE = ROOT / "crates/cli/tests/cli/planted.cl"
OCLGRIND_WORDS = {"race": "data race", "out-of-bounds": "Invalid", "barrier-divergence": "divergence"}


def timed(command: list[str], environment: dict[str, str]) -> tuple[float, subprocess.CompletedProcess[str]]:
    started = time.perf_counter()
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    return time.perf_counter() - started, done


def compare(kernel: str, items: int) -> tuple[float, float]:
    """How many times as fast `explain` is, with the driver's cache cold and warm."""
    sizes = ["--global", str(items), "--local", "64", "--arg", f"x.len={items}", "--arg", f"y.len={items}"]
    explain = [CLPACE, "explain", str(SOURCE), "--kernel", kernel, *sizes, "--json"]
    (cold, done), _, (warm, _) = timed(explain, COLD), timed(explain, {}), timed(explain, {})
    ours = sorted({it["kind"] for it in json.loads(done.stdout)["findings"]})
    host = ["./suite_host", str(SOURCE), kernel, "1", str(items), "64", *[f"float*{4 * items}"] * 2]
    seconds, done = timed(["oclgrind", "--data-races", "--max-errors", "10", *host], {})
    theirs = sorted(kind for kind, words in OCLGRIND_WORDS.items() if words in done.stderr)
    print(f"{kernel:<30} {cold:.2f} s cold, {warm:.2f} s warm: {ours}; Oclgrind {seconds:.2f} s: {theirs}", flush=True)
    return seconds / cold, seconds / warm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000, help="work-items, a multiple of 64")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run only each Nth kernel")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CLPACE_HOME"] = folder
        compile_program("suite_host")
        kernels = re.findall(r"^KERNEL\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
        cold, warm = zip(*(compare(kernel, options.items) for kernel in kernels[:: options.every]), strict=True)
    print(f"`explain` is a median of {median(cold):.1f} times as fast cold, and {median(warm):.1f} warm")


if __name__ == "__main__":
    main()
