"""Runs one Ray node on loopback until its input closes: ray_node.py CPUS [HEAD'S ADDRESS].

Not `ray start`, whose head always has an API server. Even with usage reporting and the dashboard
off, that server asks metadata addresses which cloud it is in, and reports that reporting is off.
"""

import os
import signal
import sys
from unittest import mock

from ray._private import ray_constants
from ray._private.node import Node
from ray._private.parameter import RayParams


def start(cpus, head=None):
    assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray would open a socket to a public DNS server"
    settings = RayParams(
        gcs_address=head,
        node_ip_address="127.0.0.1",
        num_cpus=int(cpus),
        num_gpus=0,
        resources={"TPU": 0},  # a node that finds one asks a metadata server about it
        object_store_memory=80_000_000,
        include_dashboard=False,
        include_log_monitor=False,
        no_monitor=True,
        node_manager_port=0,
        min_worker_port=0,
        max_worker_port=0,
    )
    with mock.patch.object(Node, "start_api_server"):
        node = Node(settings, head=not head)
    print(node.gcs_address, flush=True)
    sys.stdin.read()
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    start(*sys.argv[1:])
