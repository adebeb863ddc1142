"""tinygrad: classify batches of images with a small convolutional network."""

import numpy as np
from digest import print_digest
from tinygrad import Tensor

random = np.random.default_rng(1)


def tensor(*shape: int) -> Tensor:
    return Tensor(random.standard_normal(shape, dtype=np.float32) / 10, device="CL").realize()


first, second, dense = tensor(32, 1, 5, 5), tensor(64, 32, 3, 3), tensor(1600, 10)
results = []
for _ in range(8):
    features = tensor(128, 1, 28, 28).conv2d(first).relu().max_pool2d().conv2d(second).relu().max_pool2d()
    results.append((features.flatten(1) @ dense).softmax().numpy())
print_digest(*results)
