"""`explain`'s sectors, bank conflicts and active lanes beside Nsight Compute's, which sees the CUDA back end."""

import csv
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness import CLPACE, ROOT, Json, clpace
from optimize_suite import SUITE, small_size_flags

PATTERNS = ["every_third", "gather", "tile_by_columns", "strided_reduction", "uneven_loops", "rare_branch"]
PATTERN_FLAGS = "--global 65536 --local 256 --arg x.len=196608 --arg y.len=65536".split()
RUNGS = ["3-local-tiles", "4-register-tiles", "5-vectors"]
PLAIN_KERNELS = 13
METRICS = {
    "sectors": [f"l1tex__t_sectors_pipe_lsu_mem_global_op_{it}.sum" for it in ("ld", "st")],
    "requests": [f"l1tex__t_requests_pipe_lsu_mem_global_op_{it}.sum" for it in ("ld", "st")],
    "conflicts": [f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{it}.sum" for it in ("ld", "st")],
    "local": [f"smsp__inst_executed_op_shared_{it}_pred_on_any.sum" for it in ("ld", "st")],
    "lanes": ["smsp__thread_inst_executed_per_inst_executed.ratio"],
}
TOLERANCE = 0.1


def jobs() -> list[list[str]]:
    # The back ends choose different sizes where the job gives none.
    sized = [it for it in sorted(SUITE.glob("*/*.toml")) if "default_local" in it.read_text()]
    # The CUDA back end has no swizzles.
    sized = [it for it in sized if ".xyz" not in it.with_suffix(".cl").read_text()]
    return [
        *([str(it), *small_size_flags(it)] for it in sized[:PLAIN_KERNELS]),
        *([str(ROOT / f"gallery/gemm/{it}.toml")] for it in RUNGS),
        *([str(ROOT / "benchmarks/jobs/patterns.cl"), "--kernel", it, *PATTERN_FLAGS] for it in PATTERNS),
    ]


def mean(lines: list[Json], key: str, weight: str) -> float:
    known = [it for it in lines if it[key] is not None]
    return float(sum(it[key] * it[weight] for it in known) / (sum(it[weight] for it in known) or 1))


def profiled(job: list[str], kernel: str) -> list[float]:
    metrics = ",".join(name for names in METRICS.values() for name in names)
    profiler = ["ncu", "--target-processes", "all", "--clock-control", "none", "--csv", "--metrics", metrics]
    bench = [CLPACE, "bench", "--backend", "cuda", "--time", "0.05", *job]
    done = subprocess.run([*profiler, "-k", kernel, "-c", "1", *bench], capture_output=True, text=True, check=False)
    rows = csv.DictReader(line for line in done.stdout.splitlines() if line.startswith('"'))
    values = {row["Metric Name"]: float(row["Metric Value"].replace(",", "")) for row in rows}
    if not values:
        raise SystemExit(f"nothing was profiled in {kernel}:\n{done.stdout}{done.stderr}")
    sums = {key: sum(values[name] for name in names) for key, names in METRICS.items()}
    return [sums["sectors"] / sums["requests"], 1 + sums["conflicts"] / (sums["local"] or 1), sums["lanes"] / 32]


def agrees(job: list[str]) -> bool:
    """Conflicts are compared as the turns of a request, since none and a few are far apart as a ratio."""
    try:
        _, result = clpace("explain", *job, "--no-rewrites", cold=False)
        lines, (kernel,) = result["lines"], result["job"]["kernels"]
        theirs = profiled(job, kernel)
    except SystemExit as failure:
        print(failure, flush=True)
        return False
    ours = [
        mean(lines, "sectors_per_request", "global_requests"),
        1 + mean(lines, "bank_conflicts", "local_requests"),
        mean(lines, "active_lanes", "instructions"),
    ]
    pairs = list(zip(ours, theirs, strict=True))
    is_close = all(abs(own / other - 1) <= TOLERANCE for own, other in pairs)
    figures = "  ".join(f"{own:6.2f} {other:6.2f}" for own, other in pairs)
    print(f"{kernel:<20} {figures}  {'' if is_close else 'DIFFERS'}", flush=True)
    return is_close


if __name__ == "__main__":
    print(f"{'kernel':<20} sectors, turns and lanes, each by `explain` and by the profiler")
    with ThreadPoolExecutor(4) as pool:
        outcomes = list(pool.map(agrees, jobs()))
    print(f"{sum(outcomes)} of {len(outcomes)} are within {TOLERANCE:.0%} on all three")
