"""Kills a tuning at random moments, and checks that each restart keeps every finished trial as it was."""

import os
import random
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from harness import CLPACE, COLD, ROOT, clpace

KILLS = 20
TUNE = ["tune", str(ROOT / "benchmarks/jobs/matmul.toml"), "--set", "n=256", "--budget", "120"]


def stored(home: str) -> dict[str, str]:
    with closing(sqlite3.connect(Path(home) / "store.sqlite")) as store:
        return dict(store.execute("SELECT launch, trial FROM trials"))


def main() -> None:
    moments = random.Random(1)
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLPACE_HOME"] = home
        clpace("store", "list")
        kept: dict[str, str] = {}
        for _ in range(KILLS):
            tuning = subprocess.Popen([CLPACE, *TUNE], env=os.environ | COLD, stdout=subprocess.DEVNULL)
            time.sleep(moments.uniform(0.1, 5))
            tuning.kill()
            tuning.wait()
            now = stored(home)
            if not kept.items() <= now.items():
                raise SystemExit("a finished trial was lost or repeated")
            kept = now
            print(len(kept), end=" ", flush=True)
        trials = clpace(*TUNE)[1]["trials"]
        print(f"\nthe last run reused {sum(it['reused'] for it in trials)} of {len(kept)}, and ended at {len(trials)}")


if __name__ == "__main__":
    main()
