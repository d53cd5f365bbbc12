"""Recorded games to step through and to study."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..errors import CasinoError
from ..game import Game
from ..support.text import advice as choose_from
from ..support.text import printable, quoted
from . import advice
from .frames import replay_frames
from .game_list import GameList, Summary
from .lobby import MakeAdvisor, Record, Records
from .match import Deal, Turn


class Replays:
    """Games, deals and moves are numbered from 1.

    `verdict` and `opinion` are slow, and read no record, so they may run in another thread.

    Args:
        records: The games, each read when it is opened.
        summaries: Of the same games, if they can be had without reading each whole.
        make_advisor: Makes the reviewer.
        models: By name: all that a browser can ask for an opinion.
    """

    def __init__(
        self,
        records: Records,
        summaries: Sequence[Summary] | None = None,
        make_advisor: MakeAdvisor | None = None,
        models: Mapping[str, MakeAdvisor] | None = None,
    ) -> None:
        self.records, self.models, self._make_advisor = records, models or {}, make_advisor
        self.list = GameList(summaries or [Summary.of(records[i]) for i in range(len(records))])
        self._replayed = lru_cache(16)(self._replay)
        self._model = lru_cache(16)(lambda name, rules: self.models[name](rules, 0))

    def deal(self, game: int, number: int) -> dict[str, Any]:
        """All that the viewer shows of one deal."""
        record, deal = self._replayed(game, number)
        frames = replay_frames(deal, [printable(player) for player in record.players], number)
        (outcome, deck, _), forfeit = self.list.summary(game), None
        if outcome and outcome.unfinished and number == len(record.deals):
            frames[-1]["result"]["match_over"] = True  # a position does not say which deal it is
        if record.rules.target and not record.in_match and frames[-1]["result"]:
            frames[-1]["result"] |= {"match_over": False, "winner": None, "counted_out": None}
        if record.forfeit and number == len(record.deals):
            forfeit = {k: v if k == "seat" else printable(v) for k, v in record.forfeit.items()}
            # The tournament awarded points that no card on the table shows.
            awarded = [end - now for end, now in zip(record.points, deal.game.score, strict=True)]
            frames[-1] |= {"score": record.points, "points": awarded, "turn": None}
        return {
            "frames": frames,
            "deals": len(record.deals),
            "forfeit": forfeit,
            "exchanges": [_shown(one) for one in record.deals[number - 1].exchanges],
            "deck": deck,
            "other_plays": self.list.other_plays(game),
        }

    def turn(self, game: int, deal: int, move: int) -> Turn:
        turns = self._replayed(game, deal)[1].turns
        if not 1 <= move <= len(turns):
            raise CasinoError(f"There is no move {move}. This deal has {len(turns)}.")
        return turns[move - 1]

    def verdict(self, turn: Turn) -> dict[str, Any]:
        """The reviewer starts afresh for each move, so a move always gets the same verdict."""
        if self._make_advisor is None:
            raise CasinoError("This viewer was started without a reviewer.")
        return advice.verdict(self._make_advisor(turn.before.rules, 0), turn)

    def opinion(self, model: str, turn: Turn) -> dict[str, Any]:
        if model not in self.models:
            raise CasinoError(
                f"There is no model {quoted(model)}. {choose_from(model, self.models)} "
                "Name others with casino replay --model."
            )
        return advice.opinion(self._model(model, turn.before.rules), turn)

    def _replay(self, game: int, number: int) -> tuple[Record, Deal]:
        record = self.records[game - 1]
        return record, replay_deal(record, number)


def _shown(exchange: Any) -> dict[str, Any]:
    """A language model's call, with its lines kept, and other odd characters spelled out."""
    texts = {"prompt": exchange.prompt, "reply": exchange.reply, "error": exchange.error}
    return {"move": exchange.move} | {
        name: text and "\n".join(map(printable, text.expandtabs().splitlines()))
        for name, text in texts.items()
    }


def replay_deal(record: Record, number: int) -> Deal:
    """A recorded deal, played again. Raises `CasinoError` with the place of any damage."""
    if not 1 <= number <= len(record.deals):
        raise CasinoError(f"There is no deal {number}. Choose 1 to {len(record.deals)}.")
    recorded, deal = record.deals[number - 1], None
    try:
        deal = Deal(Game.from_text(recorded.position, record.rules, seed=0))
        deal.game._games["lone_deal"] = not record.in_match
        for move in recorded.moves:
            deal.play(move)
        if not deal.game.deal_over and not (record.forfeit and number == len(record.deals)):
            raise CasinoError("the move is missing, though nobody forfeited.")
    except CasinoError as error:
        where = f"move {len(deal.turns) + 1}" if deal else "the start"
        raise CasinoError(f"The record is damaged at {where} of deal {number}: {error}") from None
    return deal
