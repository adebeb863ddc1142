"""Picks a device for seven kernels at five sizes, then measures all again to see what each pick loses."""

import os
import tempfile
from statistics import median

from harness import ROOT, Json, clpace

KERNELS = {
    "add": "256,4096,65536,1048576,16777216",
    "brighten": "256,4096,65536,1048576,16777216",
    "waves": "256,4096,65536,1048576,16777216",
    "contract": "64,1024,16384,262144,1048576",
    "potential": "16,64,256,2048,16384",
    "scramble": "1,8,64,1024,16384",
    "square": "8x8,16x16,64x64,256x256,1024x1024",
}


def totals(point: Json) -> dict[str, float]:
    return {it["name"]: it["job"]["total"]["median_ns"] for it in point["ranking"]}


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["CLPACE_HOME"] = home
        for kernel, sizes in KERNELS.items():
            job = ["pick", str(ROOT / "benchmarks/jobs/kernels.cl"), "--kernel", kernel, "--options=-DROUNDS=256"]
            job += ["--over", f"global={sizes}"]
            picks, again = clpace(*job, cold=False)[1], clpace(*job, "--fresh", cold=False)[1]
            for size, pick, check in zip(sizes.split(","), picks["points"], again["points"], strict=True):
                chosen, times = pick["ranking"][0]["name"], totals(check)
                others = " ".join(f"{ns / 1e3:.0f}" for ns in times.values())
                ratio = times[chosen] / min(times.values())
                print(f"{kernel} {size}: {chosen[:11]}, {ratio:.3f} of the best ({others} us)")
        remembered = median(clpace(*job, cold=False)[0] - clpace("devices", cold=False)[0] for _ in range(9))
        print(f"five remembered picks, beyond listing the devices: {1e3 * remembered:.1f} ms")


if __name__ == "__main__":
    main()
