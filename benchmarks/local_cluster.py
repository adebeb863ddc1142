"""A Ray cluster on loopback, for the tests and the benchmarks."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

if "ray" in sys.modules:
    raise ImportError("import local_cluster before Ray")
# Ray reads these when it is imported. The second keeps it from replacing loopback by the machine's address.
os.environ |= {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}

import ray  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

NODE = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 100 << 20}


@contextmanager
def local_cluster(nodes: int, gpus: int = 0) -> Iterator[Any]:
    # Ray's dashboard process asks clouds' metadata addresses where it is, even with usage reporting off.
    with mock.patch("ray._private.node.Node.start_api_server"):
        cluster = Cluster(initialize_head=True, head_node_args=NODE | {"include_dashboard": False, "num_gpus": gpus})
    try:
        for _ in range(nodes - 1):
            cluster.add_node(**NODE)
        ray.init(address=cluster.address, _node_ip_address="127.0.0.1")
        yield cluster
    finally:
        ray.shutdown()
        cluster.shutdown()
