"""Tries out somebody's agent, before a tournament or a training run depends on it."""

import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from .agent import BatchAgent, PlainBot
from .core.cards import NAMES, deck_of
from .core.rules.episodes import CALLER
from .core.states import check_seed
from .envs.runner.batch import Batch, Rows
from .errors import CasinoError, CasinoWarning
from .game import Game
from .programs.agent import ProgramAgent
from .rules import PRESETS, Rules, RulesLike
from .specs import AgentLike, load
from .support.importing import summary
from .support.text import to_int

_SPREAD = (
    *PRESETS,
    "classic:players=3",
    "common:players=4",
    "royal:players=4,partnerships=true",
    "mzansi:players=4",
)
_CHECKED, _OTHERS = range(2)
# A stall is a move that takes this many CPU seconds, and this many times a move on a small table.
_STALL_SECONDS, _STALL_FACTOR = 0.5, 30


class AgentFailure(CasinoError):
    """An agent raised an error, or gave no legal move. The message gives the position.

    Attributes:
        game: The game in which it failed, with its history.
    """

    game: Game


def check_agent(
    agent: AgentLike,
    rules: RulesLike | Sequence[RulesLike] | None = None,
    *,
    deals: int = 8,
    seed: int = 0,
) -> None:
    """Play an agent against random players, in each seat in turn, and report what it does wrong.

    Args:
        agent: A spec, or an object with `choose(view)` or `decide(views)`.
        rules: One set of rules or several. By default, every preset and tables of three and four.
        deals: How many to play under each set of rules, from 1 to 100,000.
        seed: Fixes the cards and the other players.

    Raises:
        AgentFailure: The agent raised, or answered with anything but a legal move.
        CasinoError: An argument cannot be used.

    Warns:
        CasinoWarning: A seed does not fix the agent's play, or it stalls on a crowded table.
    """
    rules = _SPREAD if rules is None else rules
    sources = rules if isinstance(rules, Sequence) and not isinstance(rules, str) else [rules]
    tables = [Rules.load(source) for source in sources]
    if not tables:
        raise CasinoError("The list of rules is empty. Name some, or leave it out.")
    deals, seed = to_int(deals, "deals", 1, 100_000), check_seed(seed)
    change = None
    for table in tables:
        with _loaded(agent, table, seed) as checked:
            last = _play(checked, table, range(deals), seed).game(deals - 1)
        # Alone this time: a game must not depend on the others in its batch.
        with _loaded(agent, table, seed) as checked:
            again = _play(checked, table, range(deals - 1, deals), seed).game(0)
        change = change or _first_change(last, again)
    if change:
        _warn(
            f"The agent is not reproducible: in the same seeded game, it played {change}. Take "
            "randomness from view.seed or views.random(), and keep nothing between games."
        )
    with _loaded(agent, tables[0], seed) as checked:
        if stall := _find_stall(checked, tables[0], seed):
            _warn(stall)


@contextmanager
def _loaded(agent: AgentLike, rules: Rules, seed: int) -> Iterator[BatchAgent]:
    """An agent with no memory, which is closed afterwards unless it is the caller's object."""
    loaded = load(agent, rules, seed)
    checked = loaded if isinstance(agent, str | Path) else loaded.fresh()
    try:
        yield checked
    finally:
        if isinstance(agent, str | Path) or checked is not loaded:
            checked.close()


class _WatchedBatch(Batch):
    """Turns whatever the checked agent does wrong into an `AgentFailure` at a position."""

    def ask_agent(self, number: int, rows: Rows) -> None:
        self.started = True  # agents play within `reset`, and `game` must work by then
        if number != _CHECKED:
            super().ask_agent(number, rows)
        elif isinstance(self.agents[number], PlainBot | ProgramAgent):
            self._ask_singly(rows)
        else:
            self._ask(rows)

    def _ask_singly(self, rows: Rows) -> None:
        for place in range(len(rows)):
            self._ask(rows[place : place + 1])

    def _ask(self, rows: Rows) -> None:
        first = self.game(int(rows[0]))
        try:
            super().ask_agent(_CHECKED, rows)
        except (Exception, SystemExit) as error:
            problem = error
        else:
            return
        if len(rows) > 1 and self.game(int(rows[0])).to_text() == first.to_text():
            self._ask_singly(rows)
        where = "here" if len(rows) == 1 else f"on a batch of {len(rows)} views. The first is"
        failure = AgentFailure(
            f"The agent failed: {summary(problem)}\nThat was as seat {first.turn}, {where}:\n"
            f"{first!r}"
        )
        failure.game = first
        raise failure from problem


def _play(agent: BatchAgent, rules: Rules, numbers: range, seed: int) -> Batch:
    """Finished deals, in which the agent takes each seat in turn."""
    seats = np.array(numbers)[:, None] % rules.players
    lineup = np.where(seats == np.arange(rules.players), _CHECKED, _OTHERS)
    batch = _WatchedBatch(rules, len(numbers), agents=[agent, load("random")], lineup=lineup)
    batch.reset([seed + number for number in numbers])
    return batch


def _first_change(game: Game, again: Game) -> str | None:
    for (_, move), (_, other) in zip(game.history, again.history, strict=True):
        if move != other:
            return f"'{move}' once and '{other}' the next time"
    return None


def _find_stall(agent: BatchAgent, rules: Rules, seed: int) -> str | None:
    """The table grows slowly, so that an agent that lists every move is caught before it hangs."""
    usual = None
    clock = time.perf_counter if isinstance(agent, ProgramAgent) else time.process_time
    for size in range(6, len(_crowd(rules)[1]) + 1, 2):
        position = _crowded_position(rules, size)
        lineup = [_CHECKED] + [CALLER] * (rules.players - 1)  # so that it stops after one move
        batch = _WatchedBatch(rules, 1, agents=[agent], lineup=lineup)
        started = clock()
        batch.reset(seed, position)
        seconds = clock() - started
        usual = seconds if usual is None else min(usual, seconds)
        if seconds > max(_STALL_SECONDS, _STALL_FACTOR * usual):
            return (
                f"The agent stalls on a crowded table: {seconds:.1f} s with {size} loose cards, "
                "and a full deck can have 36, with billions of moves. Do not list them all: take "
                "itertools.islice(view.legal_moves(), 1000).\n"
                f"{Game.from_text(position, rules)!r}"
            )
    return None


def _crowd(rules: Rules) -> tuple[list[str], list[str]]:
    """The highest number cards, with one at least for each seat; and the others, suit by suit."""
    numbers = [card for card in deck_of(rules) if NAMES[card][0] not in "JQK"]
    held = max(rules.suits, rules.players)
    lower = sorted(numbers[:-held], key=lambda card: card % 4)
    return [NAMES[card] for card in numbers[-held:]], [NAMES[card] for card in lower]


def _crowded_position(rules: Rules, size: int) -> str:
    """The end of a deal: everybody holds high cards, and `size` lower ones lie loose."""
    high, lower = _crowd(rules)
    each = min(rules.hand_size, len(high) // rules.players)
    hands, table = [high[seat * each :][:each] for seat in range(rules.players)], lower[:size]
    used = {*table, *(card for hand in hands for card in hand)}
    pile = ",".join(NAMES[card] for card in deck_of(rules) if NAMES[card] not in used) or "-"
    return (
        f"hands={'/'.join(map(','.join, hands))} table={','.join(table)} builds=- "
        f"piles={'-/' * (rules.players - 1)}{pile} stock=- turn=0 dealer={rules.players - 1} "
        f"last=- sweeps={'/'.join('0' * rules.players)} score={'/'.join('0' * rules.sides)}"
    )


def _warn(message: str) -> None:
    warnings.warn(message, CasinoWarning, stacklevel=3)
