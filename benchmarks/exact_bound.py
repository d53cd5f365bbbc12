"""What share of the true exploitability the lower bound of `casino exploit` finds.

Each responder trains for a count of decisions, so that the figures do not depend on the machine.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

CASINO = Path(sys.executable).with_name("casino")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", default="mini10")
    parser.add_argument(
        "--players",
        nargs="+",
        default=["pretrained", "greedy", "random", "pretrained:temperature=1"],
    )
    parser.add_argument("--decisions", type=int, default=2_000_000)
    args = parser.parse_args()
    budget = ["--set", f"budget.decisions={args.decisions}", "--seconds", "100000"]
    for spec in args.players:
        with tempfile.TemporaryDirectory() as folder:
            command = [CASINO, "exploit", spec, "--rules", args.rules, "--bound", "--out", folder]
            subprocess.run([*command, *budget], check=True, stdout=subprocess.DEVNULL)
            result = json.loads((Path(folder) / "exploit.json").read_text(encoding="utf-8"))
        truth, bound = result["exploitability"], result["lower_bound"]
        margins = ", ".join(
            f"{kind} {m['margin']:+.2f}" for kind, m in result["responders"].items()
        )
        print(f"{spec}: {bound:.2f} of {truth:.2f}, {bound / truth:.0%} ({margins})", flush=True)


if __name__ == "__main__":
    main()
