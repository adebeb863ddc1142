"""pyFAI: integrate detector frames along their rings."""

import numpy as np
import pyFAI
from digest import print_digest

integrator = pyFAI.load({"detector": "Pilatus300k", "dist": 0.1, "poni1": 0.05, "poni2": 0.04, "wavelength": 1e-10})
frames = np.random.default_rng(1).poisson(100, (4, *integrator.detector.shape)).astype(np.int32)
curves = [integrator.integrate1d(frames[it % 4], 1000, method=("bbox", "csr", "opencl")) for it in range(40)]
if curves[0].method.impl_lower != "opencl":
    raise SystemExit("pyFAI did not use OpenCL")
print_digest(*(curve.intensity for curve in curves))
