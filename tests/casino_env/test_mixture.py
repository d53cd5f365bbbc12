"""`mix:`, as a spec and in environments."""

import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest

from casino_env import CasinoError, Game, Rules, Views
from casino_env.agent import BatchAgent
from casino_env.envs.runner.batch import Batch
from casino_env.mixture import Mixture, drawn
from casino_env.specs import load, parse_spec, with_members
from tests.helpers.tournaments import bot


class Noting(BatchAgent):
    """Plays as `greedy`, and notes the deal and the seat of each move."""

    def __init__(self):
        self.moves, self.closed = [], False

    def act(self, views):
        self.moves += [(int(g["deal"]), int(g["viewer"])) for g in views._states]
        return load("greedy").act(views)

    def close(self):
        self.closed = True


@pytest.mark.parametrize(
    ("spec", "members"),
    [
        ("mix:greedy+random", {"greedy": 1, "random": 1}),
        (" MIX: greedy @ 3 + random@0.5 ", {"greedy": 3, "random": 0.5}),
        ("mix:mcts:seconds=1,threads=2@2+a@b/c", {"mcts:seconds=1,threads=2": 2, "a@b/c": 1}),
        ("mix:[exec:./c++bot 'a b']@1e-3+[run@2]", {"exec:./c++bot 'a b'": 0.001, "run@2": 1}),
    ],
)
def test_a_spec_is_read_and_written_back(spec, members):
    assert dict(parse_spec(spec).members) == members
    assert with_members(spec, str) == spec
    longer = parse_spec(with_members(spec, lambda member: f"{member}0"))
    assert dict(longer.members) == {f"{member}0": share for member, share in members.items()}


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("mix:", "lacks an agent"),
        ("mix:greedy++random", "lacks an agent"),
        ("mix:greedy,random", "Unknown agent .*Join agents with \\+"),
        ("mix:greedy@-1+random", "share of 'greedy' must be at least 0"),
        ("mix:greedy@0", "a share above 0"),
        ("mix:[greedy+random", "brackets"),
        ("mix:[mix:greedy+random]+greedy", "no other mix"),
        ("mix:greedy:depth=2+random", "greedy has no setting 'depth'"),
    ],
)
def test_a_bad_mix_is_refused(spec, message):
    with pytest.raises(CasinoError, match=message):
        load(spec)


def test_sides_and_salts_draw_independently_and_by_the_shares():
    batch = Batch(Rules.load("mini8"), 4000)
    batch.reset(0)
    views = [Views.of(batch.rules, batch.games, batch.logs, batch.all_rows, s) for s in (0, 1)]
    first = drawn(views[0], [3, 0, 1])
    for second in (drawn(views[1], [3, 0, 1]), drawn(views[0], [3, 0, 1], salt=1)):
        pairs = Counter(zip(first.tolist(), second.tolist(), strict=True))
        assert pairs == pytest.approx({(0, 0): 2250, (0, 2): 750, (2, 0): 750, (2, 2): 250}, abs=80)


def test_a_side_keeps_its_member_for_a_match_whether_it_is_asked_in_a_batch_or_by_choose():
    rules, sides = Rules.load("classic:players=4,partnerships=true"), set()
    for seed in range(6):
        batched, asked = (Mixture([Noting(), Noting()], [1, 1]) for _ in range(2))
        Batch(rules, 1, agents=[batched], lineup=0, episode="match").reset(seed)
        seats = [{seat for _, seat in member.moves} for member in batched.members]
        assert all(own in (set(), {0, 2}, {1, 3}, {0, 1, 2, 3}) for own in seats)
        assert not seats[0] & seats[1] and max(m for one in batched.members for m in one.moves)[0]
        sides.add(frozenset(seats[0]))

        game = Game(rules, seed)
        while not game.match_over:
            game.next_deal() if game.deal_over else game.play(asked.choose(game.view()))
        assert [sorted(m.moves) for m in asked.members] == [
            sorted(m.moves) for m in batched.members
        ]
    assert len(sides) > 2


def test_each_game_of_an_environment_is_one_members_however_it_is_batched():
    def games(opponent, count=24, seed=5):
        env = gymnasium.make_vec("casino_env:Casino-v0", count, opponent=opponent)
        seen, info = env.reset(seed=seed)
        for _ in range(12):
            observations, *_, info = env.step(info["action_mask"].argmax(1))
            seen = np.hstack([seen, observations])
        return seen

    mixed = games(spec := "mix:greedy+random")
    greedy, random = ((mixed == games(member)).all(1) for member in ("greedy", "random"))
    assert (greedy ^ random).all() and 5 < greedy.sum() < 19
    assert (games(spec, 3, seed=12) == mixed[7:10]).all()


def test_a_mix_with_a_users_bot_is_pickled_with_its_environment():
    env = gymnasium.make("casino_env:Casino-v0", opponent=f"mix:random+[{bot('First')}]").unwrapped
    other = pickle.loads(pickle.dumps(env))
    assert all((env.reset(seed=seed)[0] == other.reset(seed=seed)[0]).all() for seed in range(8))


def test_a_mixture_among_the_members_counts_by_its_own():
    a, b, c = Noting(), Noting(), Noting()
    mixture = Mixture([Mixture([a, b], [1, 3]), c], [2, 2])
    assert (mixture.members, mixture.shares.tolist()) == ([a, b, c], [1 / 8, 3 / 8, 1 / 2])


def test_a_copy_for_another_seat_closes_only_its_own_members():
    shared, own = Noting(), Noting()
    own.fresh = Noting
    copy = (mixture := Mixture([shared, own], [1, 1])).fresh()
    copy.close()
    assert copy.members[1].closed and not (shared.closed or own.closed)
    mixture.close()
    assert shared.closed and own.closed
