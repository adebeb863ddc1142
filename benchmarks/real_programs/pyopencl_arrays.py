"""pyopencl's arrays: random numbers, arithmetic, `clmath`, a reduction and a scan."""

import numpy as np
import pyopencl as cl
from digest import print_digest
from pyopencl import array, clmath, clrandom

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = clrandom.PhiloxGenerator(context, seed=1)
prices = array.zeros(queue, 1_000_000, np.float32) + 100
means = []
for _ in range(10):
    noise = random.normal(queue, prices.shape, np.float32)
    prices = prices * clmath.exp(0.02 * noise - 0.0002)
    means.append(array.sum(clmath.sqrt(array.maximum(prices - 100, 0 * prices))).get())
print_digest(prices.get(), array.cumsum(prices).get(), means)
