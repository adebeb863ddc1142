"""How many kernels go from `clpace init` to `clpace bench` with no edit, and do real work there.

    python3 benchmarks/init_unedited.py CLPACE COUNT FOLDER...

It draws kernels from the `.cl` files of each folder in turn, in a seeded order. Each file gives one before any gives
a second. Files that the driver cannot build alone are passed over. A kernel does real work if `bench` exits 0, with
no note of a weak check or of a mostly untouched output.
"""

import itertools
import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

KERNEL = re.compile(r"\b(?:__)?kernel\s+(?:__attribute__\s*\(\(.*?\)\)\s*)?void\s+(\w+)\s*\(")
NOT_BUILT = ("does not build", "has no kernel")

Kernel = tuple[Path, str]
Done = subprocess.CompletedProcess[str]


def in_turns(lists: list[list[Kernel]]) -> list[Kernel]:
    return [item for turn in itertools.zip_longest(*lists) for item in turn if item]


def kernels(folder: Path, rng: random.Random) -> list[Kernel]:
    files = [
        [(path, name) for name in KERNEL.findall(path.read_text(errors="replace"))]
        for path in sorted(folder.rglob("*.cl"))
    ]
    in_order = list(files)
    rng.shuffle(files)
    for own in in_order:
        rng.shuffle(own)
    return in_turns(files)


def built(clpace: str, candidates: list[Kernel], unbuilt: set[Path]) -> Iterator[tuple[Path, str, Done]]:
    for path, name in candidates:
        if path in unbuilt:
            continue
        done = subprocess.run([clpace, "init", path, "--kernel", name, "--force"], capture_output=True, text=True)
        if NOT_BUILT[0] in done.stderr:
            unbuilt.add(path)
        elif NOT_BUILT[1] not in done.stderr:
            yield path, name, done


def flaw(clpace: str, path: Path, init: Done) -> str:
    if init.returncode:
        return init.stderr
    done = subprocess.run(
        [clpace, "bench", path.with_suffix(".toml"), "--time", "0.01", "--json"], capture_output=True, text=True
    )
    if done.returncode:
        return f"exit {done.returncode}: {done.stderr}"
    notes = json.loads(done.stdout)["notes"]
    return "; ".join(note["message"] for note in notes if note["kind"] in ("weak-check", "partly-written"))


def main(clpace: str, count: str, *folders: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        copies = [shutil.copytree(folder, Path(scratch, str(nth))) for nth, folder in enumerate(folders)]
        sources = [built(clpace, kernels(copy, random.Random(1)), set()) for copy in copies]
        drawn = (item for turn in itertools.zip_longest(*sources) for item in turn if item)
        flaws = []
        for path, name, init in itertools.islice(drawn, int(count)):
            flaws.append(" ".join(flaw(clpace, path, init).split()))
            print(f"{path.relative_to(scratch)} {name}: {flaws[-1][:400] or 'ok'}", flush=True)
    print(f"{flaws.count('')} of {len(flaws)} do real work")


if __name__ == "__main__":
    main(*sys.argv[1:])
