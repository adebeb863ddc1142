"""silx: clean sinograms with a median filter, and reconstruct their slices."""

import numpy as np
from digest import print_digest
from silx.opencl.backprojection import Backprojection
from silx.opencl.medfilt import MedianFilter2D

sinograms = np.random.default_rng(1).random((3, 180, 256), dtype=np.float32)
median = MedianFilter2D(sinograms[0].shape, (3, 3))
reconstruction = Backprojection(sinograms[0].shape)
print_digest(*(reconstruction.filtered_backprojection(median.medfilt2d(it)).copy() for it in sinograms))
