"""Requests and replies, as docs/protocol.md specifies them."""

import functools
import json
from itertools import islice
from typing import Any

import numpy as np

from ..core.rules.layout import MOVE
from ..errors import CasinoError
from ..move import from_record
from ..rules import OPTIONS, Rules
from ..support.text import quoted, to_int
from ..view import View

VERSION = 1
MAX_MOVES = 1000  # in a request's list
MAX_LINE = 2**20  # bytes, without its end


def write_request(view: View, number: int) -> bytes:
    """Written by hand, for speed: nothing in a position or a move needs escaping."""
    moves = [f'"{move}"' for move in islice(view.legal_moves(), MAX_MOVES + 1)]
    played = view._logs[0, : view._games["moves"][0]].view(f"V{MOVE.itemsize}").tolist()
    return (
        f'{{"protocol": {VERSION}, "id": {number}, "rules": {_rules_json(view.rules)}, '
        f'"in_match": {"true" if view.in_match else "false"}, '
        f'"seat": {view.seat}, "position": "{view.to_text()}", '
        f'"history": [{", ".join(map(_played_json, played))}], '
        f'"moves": [{", ".join(moves[:MAX_MOVES])}], '
        f'"more_moves": {"true" if len(moves) > MAX_MOVES else "false"}, "seed": {view.seed}}}\n'
    ).encode()


def read_reply(line: bytes, number: int) -> str:
    """The text of the move in the reply to request `number`."""
    reply = read_line(line, "reply")
    if reply.get("id") != number or isinstance(reply["id"], bool):
        found = f"the id {quoted(json.dumps(reply['id']))}" if "id" in reply else "no id"
        raise CasinoError(f"The reply has {found}, and the request's is {number}.")
    if isinstance(move := reply.get("move"), str):
        return move
    if "error" in reply:
        raise CasinoError(f"The bot reports an error: {quoted(reply['error'], 500)}.")
    raise CasinoError(f'The reply needs a "move", as text: {_shown(line)}.')


def read_line(line: bytes, what: str) -> dict[str, Any]:
    """The object on a line. `what` is "request" or "reply"."""
    if len(line) - line.endswith(b"\n") > MAX_LINE:
        raise CasinoError(f"The {what} is over 1 MB.")
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise CasinoError(f"The {what} is not a JSON object on one line: {_shown(line)}.")
    return found


def view_of(request: dict[str, Any]) -> View:
    """What a request's seat knows. Of its keys, only `position` is needed."""
    if request.get("protocol", VERSION) != VERSION:
        raise CasinoError(f"This bot speaks protocol {VERSION}, not {quoted(request['protocol'])}.")
    rules, position = request.get("rules", {}), request.get("position")
    if not isinstance(rules, dict) or not isinstance(position, str):
        raise CasinoError('A request needs its "position" as text, and any "rules" as an object.')
    known = {key: value for key, value in rules.items() if key in OPTIONS or key == "preset"}
    history, in_match = request.get("history"), request.get("in_match", True)
    view = View.from_text(position, _rules_of(json.dumps(known)), history, in_match=in_match)
    if view.deal_over:
        raise CasinoError("The deal is over, so there is no move to choose.")
    view._check_turn()
    if request.get("seat", view.seat) != view.seat:
        raise CasinoError(f"The position is seat {view.seat}'s, not {quoted(request['seat'])}.")
    view._games["noise"] = to_int(request.get("seed", 0), "seed", 0, 2**64) % 2**63
    return view


def _shown(line: bytes) -> str:
    return quoted(line[:200].decode(errors="replace").strip())


@functools.lru_cache(16)
def _rules_json(rules: Rules) -> str:
    return json.dumps(rules.to_dict())


@functools.lru_cache(16)
def _rules_of(text: str) -> Rules:
    return Rules.load(json.loads(text))


@functools.lru_cache(2**14)  # a move is sent again with each later one of its deal
def _played_json(played: bytes) -> str:
    record = np.frombuffer(played, MOVE)[0]
    return f'[{record["seat"]}, "{from_record(record)}"]'
