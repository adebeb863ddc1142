"""A digest of every bit of some results."""

import hashlib
from typing import Any

import numpy as np


def print_digest(*results: Any) -> None:
    digest = hashlib.sha256()
    for result in results:
        digest.update(np.ascontiguousarray(result).tobytes())
    print("digest", digest.hexdigest()[:16])
