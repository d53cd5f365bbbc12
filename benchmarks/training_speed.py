"""Decisions a second of `train.py`, on all cores, on one, without bf16, and as two ranks.

On a machine with a GPU, `--config gpu --seconds 60 default` measures that.
"""

import argparse
import os
import socket
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

ROOT = Path(__file__).resolve().parent.parent
CASES = {  # ranks, and settings
    "default": (1, []),
    "one-thread": (1, ["threads=1"]),
    "fp32": (1, ["precision=fp32"]),
    "two-ranks": (2, []),
}


def launcher(ranks: int) -> list[str]:
    if ranks == 1:
        return [sys.executable]
    with socket.create_server(("127.0.0.1", 0)) as server:
        meeting = ["--master-addr=127.0.0.1", f"--master-port={server.getsockname()[1]}"]
    return [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}", *meeting]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--config", default="quick")
    parser.add_argument("--seconds", type=float, default=5)
    parser.add_argument("--set", action="append", default=[], help="passed on to train.py")
    args = parser.parse_args()
    if unknown := set(args.cases) - set(CASES):
        parser.error(f"no case {', '.join(unknown)}; choose from {', '.join(CASES)}")
    os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo" if sys.platform == "linux" else "lo0")
    for case in args.cases or CASES:
        ranks, settings = CASES[case]
        with tempfile.TemporaryDirectory() as folder:
            command = [*launcher(ranks), str(ROOT / "train.py"), args.config, "--out", folder]
            command += ["--set", f"budget.seconds={args.seconds}", "evaluation.baselines=[]"]
            finished = subprocess.run(command + settings + args.set, capture_output=True, text=True)
            if finished.returncode:
                sys.exit(finished.stderr)
            events = EventAccumulator(f"{folder}/logs").Reload()
        rates = [event.value for event in events.Scalars("speed/decisions_per_second")]
        print(f"{case:<16} {statistics.median(rates):9,.0f}/s, the median of {len(rates)} updates")


if __name__ == "__main__":
    main()
