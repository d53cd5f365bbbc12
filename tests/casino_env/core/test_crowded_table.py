"""With 36 loose number cards there are billions of moves. Anything that listed them would hang."""

from itertools import islice

import numpy as np
import pytest

from casino_agents import load
from casino_env import Game, IllegalMove
from casino_env.core.cards import NAMES
from casino_env.envs.single import CasinoEnv
from tests.helpers.games import masked_actions, position

NO_TENS, NO_ACES = NAMES[:36], NAMES[4:40]
CROWDS = [
    ("classic", "TS,TH,TD,TC", NO_TENS),
    ("common", "TS,TH,TD,TC", NO_TENS),
    ("danish", "AS,AH,AD,AC", NO_ACES),
    ("danish", "AS,2S,TD,KS", [card for card in NAMES[:39] if card not in "AS,2S,TD"]),
    ("royal:casinos=either", "AS,2S,TD,KS", [c for c in NAMES[:39] if c not in "AS,2S,TD"]),
]


@pytest.fixture(params=CROWDS, ids=lambda crowd: f"{crowd[0]}-{crowd[1]}")
def game(request):
    rules, hand, table = request.param
    assert len(table) == 36
    return Game.from_text(position(f"{hand}/JS,JH,QS,QH", ",".join(table), rules=rules), rules)


def test_the_first_legal_moves_come_at_once(game):
    moves = list(islice(game.legal_moves(), 300))
    assert len(set(moves)) == 300
    for move in moves[::30]:
        game.copy().play(move)


@pytest.mark.parametrize("spec", ["random", "greedy", "mcts:simulations=50", "pretrained"])
def test_agents_move_and_their_moves_can_be_spelled(game, spec):
    view, move = game.view(), load(spec, seed=0).choose(game)
    assert view.actions_to_move(view.move_to_actions(move)) == move
    game.play(move)


def test_masks_previews_and_afterstates_lead_to_the_end_of_the_deal(game):
    env = CasinoEnv(rules=game.rules, opponent="greedy", strict=True)
    _, info = env.reset(seed=0, options={"position": game.to_text()})
    rng, over = np.random.default_rng(0), False
    while not over:
        assert env.previews().actions.tolist() == np.flatnonzero(info["action_mask"]).tolist()
        assert len(env.afterstates().actions) == info["action_mask"].sum()
        _, _, over, _, info = env.step(masked_actions(info["action_mask"], rng))


def test_a_huge_capture_is_judged_exactly():
    game = Game.from_text(position("TS,TH,TD,TC/JS,JH,QS,QH", ",".join(NO_TENS)))
    assert load("greedy").choose(game).cards == NO_TENS
    # These add up to a multiple of ten, but four nines need four aces.
    cards = [card for card in NO_TENS if card not in ("AS", "4S", "5S")]
    with pytest.raises(IllegalMove, match="do not split"):
        game.play(f"TS takes {' '.join(cards)}")
    game.play(f"TS takes {' '.join(NO_TENS)}")
    assert game.sweeps == (1, 0)
