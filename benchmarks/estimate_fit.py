"""Fits and scores `clpace pick --estimate` on a table of clpeak's published results.

clpace gives each device's family and peak rate. This fits each family's share of its peak, with every row
of the device that is being predicted left out, and counts the pairs that come out in the right order.
"""

import csv
import json
import math
import re
import sys
import tempfile
from itertools import combinations
from statistics import linear_regression, median, quantiles

from harness import Json, clpace

# A CPU from the last fifteen years that does under one operation in ten clocks was not measured properly.
BROKEN_BELOW_GFLOPS = 0.5
CPU_NAMES = r"pthread|cpu|processor|core\(tm\)|\bapu\b"


def queried(row: dict[str, str]) -> Json:
    """The table has no vendor or type, so the platform stands in for one and the name gives the other."""
    is_cpu = re.search(CPU_NAMES, row["device"], re.IGNORECASE)
    numbers = {key: int(row[key] or 0) for key in ["compute_units", "clock_mhz"]}
    return {"name": row["device"], "vendor": row["platform"], "type": "cpu" if is_cpu else "gpu"} | numbers


def ordered(predicted: list[float], measured: list[float]) -> str:
    """A tie in the prediction counts as wrong."""
    pairs = [(p - q) * (m - n) > 0 for (p, m), (q, n) in combinations(zip(predicted, measured, strict=True), 2)]
    return f"{sum(pairs) / len(pairs):.1%}"


def main() -> None:
    with open(sys.argv[1], newline="") as table:
        rows = list(csv.DictReader(table))
    broken = [row for row in rows if float(row["fp32_gflops"]) < BROKEN_BELOW_GFLOPS]
    print("left out:", ", ".join(f"{row['source_file']} ({row['fp32_gflops']})" for row in broken))
    rows = [row for row in rows if row not in broken]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as devices:
        json.dump([queried(row) for row in rows], devices)
        devices.flush()
        ranked = sorted(clpace("pick", "--estimate", devices.name)[1]["ranking"], key=lambda it: it["index"])
    measured = [float(row["fp32_gflops"]) for row in rows]
    families = [it["estimate"]["family"] for it in ranked]
    shares = [rate / it["estimate"]["peak_gflops"] for rate, it in zip(measured, ranked, strict=True)]

    def family_shares(family: str, without: str | None = None) -> list[float]:
        own = zip(shares, families, rows, strict=True)
        return [share for share, its, row in own if its == family and row["device"] != without] or [1.0]

    held_out = [
        it["estimate"]["peak_gflops"] * median(family_shares(family, it["name"]))
        for it, family in zip(ranked, families, strict=True)
    ]
    print(f"{len(rows)} rows; pairs in order, each device left out of its own fit: {ordered(held_out, measured)}")
    print("with the shipped constants:", ordered([it["speeds"]["fp32"] for it in ranked], measured))
    print("by the peak alone:", ordered([it["estimate"]["peak_gflops"] for it in ranked], measured))
    print("by units x clock:", ordered([it["compute_units"] * it["clock_mhz"] for it in ranked], measured))
    bandwidths = [float(row["global_bw_gbps"]) for row in rows]
    print("bandwidth:", ordered([it["speeds"]["bandwidth"] for it in ranked], bandwidths))
    ranges = [(it["estimate"]["low_gflops"], it["estimate"]["high_gflops"]) for it in ranked]
    inside = [low <= rate <= high for (low, high), rate in zip(ranges, measured, strict=True)]
    print(f"within the stated range: {sum(inside) / len(inside):.0%}")

    for family in sorted(set(families)):
        own = family_shares(family)
        errors = [max(share / median(own), median(own) / share) for share in own]
        spread = quantiles(errors, n=10, method="inclusive")[-1] if len(own) > 1 else math.nan
        print(f"{family}: {len(own)} rows, share {median(own):.2f}, spread {spread:.1f}")
    for integrated in [False, True]:
        both = [(it, rate) for it, rate in zip(ranked, bandwidths, strict=True)]
        points = [(it["speeds"]["fp32"], rate) for it, rate in both if it["estimate"]["integrated"] == integrated]
        power, log_scale = linear_regression(*([math.log(it[axis]) for it in points] for axis in [0, 1]))
        print(f"bandwidth, integrated {integrated}: {math.exp(log_scale):.3f} x fp32^{power:.2f}")


if __name__ == "__main__":
    main()
