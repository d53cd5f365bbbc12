"""A bot on the protocol, which needs no engine: program.py FAULT [FOLDER].

It commits its fault on a deal's first move if it holds a spade. In FOLDER it leaves a file, named
by its process id, with every request that it gets.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

fault, *folder = sys.argv[1:]


def note(pid, line=""):
    if folder:
        with Path(folder[0], str(pid)).open("a") as file:
            file.write(line)


def faulty_reply(number, move):
    print("thinking \x1b[31mhard", file=sys.stderr, flush=True)
    if fault == "late":
        note(subprocess.Popen(["sleep", "600"]).pid)
        time.sleep(600)
    if fault == "die":
        sys.exit(7)
    while fault == "flood":
        sys.stdout.write("x" * 9999)
    while fault == "log":
        sys.stderr.write("x" * 9999 + "hard")
    return {
        "illegal": json.dumps({"id": number, "move": "AS takes AH AD AC 2S"}),
        "words": json.dumps({"id": number, "move": "pass"}),
        "text": move,
        "deep": "[" * 100_000,
        "id": json.dumps({"id": number + 1, "move": move}),
        "none": json.dumps({"id": number, "move": None}),
        "error": json.dumps({"id": number, "error": "I resign"}),
        "long": json.dumps({"id": number, "move": move, "pad": "x" * 2**20}),
        "sloppy": "\ufeff"
        + json.dumps({"move": move.lower(), "id": number + 0.0, "pad": "x" * 10**6})
        + "\r",
    }[fault]


if fault == "deaf":
    time.sleep(600)
if fault == "slow-start":
    time.sleep(1.5)
for line in sys.stdin:
    note(os.getpid(), line)
    request = json.loads(line)
    hand = request["position"].split()[0]
    reply = json.dumps({"id": request["id"], "move": request["moves"][0]})
    if fault not in ("fine", "slow-start") and not request["history"] and "S" in hand:
        reply = faulty_reply(request["id"], request["moves"][0])
    sys.stdout.buffer.write(f"{reply}\n".encode())
    sys.stdout.flush()
note(os.getpid(), "{}\n")
