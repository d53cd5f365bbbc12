"""A bot for `exec:`, which keeps its last request in the file that it is given, if any.

Never edit this file: results record its hash.
"""

import json
import sys
from pathlib import Path

for line in sys.stdin:
    for name in sys.argv[1:]:
        Path(name).write_text(line)
    request = json.loads(line)
    move = request["moves"][request["seed"] % len(request["moves"])]
    print(json.dumps({"id": request["id"], "move": move}), flush=True)
