"""pyclesperanto: remove the background of micrographs, and find their bright spots."""

import numpy as np
import pyclesperanto as cle
from digest import print_digest

results = []
for image in np.random.default_rng(1).random((3, 512, 512), dtype=np.float32):
    smooth = cle.gaussian_blur(cle.push(image), sigma_x=3, sigma_y=3)
    spots = cle.top_hat(smooth, radius_x=5, radius_y=5)
    mask = cle.threshold_otsu(spots)
    results += [cle.pull(spots), cle.pull(cle.mask(smooth, mask))]
print_digest(*results)
