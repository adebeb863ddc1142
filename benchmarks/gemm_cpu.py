"""The gallery's GEMM on the first OpenCL device, a CPU, beside OpenMP, faer and CLBlast.

Needs pyopencl and libclblast.
"""

import ctypes
import time
from statistics import median

import numpy as np
import pyopencl as cl
from harness import ROOT, clpace, run

ROW_MAJOR, NOT_TRANSPOSED = 101, 111
FAER = ["cargo", "run", "--quiet", "--release", "--manifest-path", str(ROOT / "benchmarks/peers/faer/Cargo.toml")]


def clblast_ns(side: int) -> float:
    context = cl.Context([cl.get_platforms()[0].get_devices()[0]])
    queue = cl.CommandQueue(context)
    data = np.random.default_rng(1).random(side * side, dtype=np.float32)
    buffers = [cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=data) for _ in range(3)]
    size = ctypes.c_size_t(side)
    a, b, c = ((ctypes.c_void_p(it.int_ptr), ctypes.c_size_t(0), size) for it in buffers)
    shape = (ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, size, size, size)
    handle = ctypes.byref(ctypes.c_void_p(queue.int_ptr))
    sgemm = ctypes.CDLL("libclblast.so.1").CLBlastSgemm

    def once() -> int:
        started = time.perf_counter_ns()
        if status := sgemm(*shape, ctypes.c_float(1), *a, *b, ctypes.c_float(0), *c, handle, None):
            raise SystemExit(f"CLBlast failed with {status}")
        queue.finish()
        return time.perf_counter_ns() - started

    once()  # builds the kernels
    return median(once() for _ in range(9))


for side in (512, 1024):
    sizes = [f"--set={name}={side}" for name in "mnk"]
    bench = ["bench", str(ROOT / "gallery/gemm/7-cpu.toml"), "--device=0", *sizes]
    times = {
        it: clpace(*bench, f"--backend={it}", cold=False)[1]["kernel"]["median_ns"] for it in ("opencl", "openmp")
    } | {"faer": run([*FAER, str(side)])[1]["median_ns"], "CLBlast": clblast_ns(side)}
    print(side, *(f"{name} {2 * side**3 / ns:.1f} GFLOP/s" for name, ns in times.items()), sep="  ")
