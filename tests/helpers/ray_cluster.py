"""A real Ray cluster that talks to nothing but loopback, and ends with the process that made it."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.helpers.tournaments import is_running, wait_until

NODE = Path(__file__).with_name("ray_node.py")
_FOR_NODES = {
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
    "RAY_memory_monitor_refresh_ms": "0",
}


class Cluster:
    """Drivers need `environment`. What is put in `site` shadows the nodes' installed packages."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="ray"))  # short: it holds Unix sockets
        self.site, self.nodes = self.folder / "site", []
        self.site.mkdir()
        self.environment = {
            # On any system: a node's address is loopback, not found by a socket to a public DNS.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
            "RAY_TMPDIR": str(self.folder),
            "RAY_ADDRESS": "",
            "no_proxy": "*",
            "no_grpc_proxy": "127.0.0.1",
        }

    def add_node(self, cpus):
        """The first is the head."""
        node = subprocess.Popen(
            [sys.executable, "-P", NODE, str(cpus), *([self.address] if self.nodes else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.folder,
            env=os.environ | self.environment | _FOR_NODES | {"PYTHONPATH": str(self.site)},
            start_new_session=True,
        )
        self.nodes.append(node)
        self.address = node.stdout.readline().strip()
        assert self.address, "the node did not start"

    def close(self):
        """Each node sends SIGKILL to its own process group. Ray's workers follow it soon after."""
        nodes, self.nodes = self.nodes, []
        started = _descendants({node.pid for node in nodes})
        for node in nodes:
            node.communicate()
        wait_until(lambda: not any(map(is_running, started)))
        shutil.rmtree(self.folder, ignore_errors=True)


def _descendants(family):
    table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="]).splitlines()
    parents = dict(map(int, line.split()) for line in table)
    while new := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= new
    return family
