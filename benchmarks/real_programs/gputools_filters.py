"""gputools: smooth, convolve and denoise images."""

import gputools
import numpy as np
from digest import print_digest

random = np.random.default_rng(1)
volume = random.random((64, 128, 128), dtype=np.float32)
image = random.random((512, 512), dtype=np.float32)
print_digest(
    gputools.gaussian_filter(volume, 2.0),
    gputools.max_filter(volume, 5),
    gputools.convolve(volume, np.ones((5, 5, 5), np.float32) / 125),
    gputools.convolve(image, np.ones((15, 15), np.float32) / 225),
    gputools.uniform_filter(image, 9),
)
