"""`episode: match` with `reward: win`."""

import numpy as np
import pytest

from casino_agents import load
from casino_agents.network.players import _other_values
from casino_agents.training.selfplay.tables import Tables
from casino_env import Game, Rules
from tests.helpers.command_line import train_tiny
from tests.helpers.games import masked_actions
from tests.helpers.runs import curves


def deals_played(rules, steps=500):
    """For each deal: the score before it, its points, the match's outcome, and seat 0's return."""
    table = Tables({Rules.load(rules): 1}, {None: 1}, 32, 0, "match", "win").all[0]
    batch, rng, sides = table.batch, np.random.default_rng(0), table.batch.rules.sides
    returns, found = np.zeros(batch.count), []
    for _ in range(steps):
        before, match = batch.games["score"][:, :sides].copy(), batch.games["match"].copy()
        rewards, ended = table.step(masked_actions(batch.observe()[1], rng))
        assert rewards.sum(1) == pytest.approx(0, abs=1e-4)
        returns += rewards[:, 0]
        for i in np.flatnonzero(ended):
            over = batch.games["match"][i] != match[i]
            after = table._report.points[i] if over else batch.games["score"][i, :sides]
            outcome = table._report.outcome[i, 0] * over
            found.append((before[i], after - before[i], outcome, returns[i]))
            returns[i] = 0
    return map(np.array, zip(*found, strict=True))


@pytest.mark.parametrize(
    "rules", ["classic", "classic:players=3,target=11", "classic:players=4,partnerships=true"]
)
def test_a_first_deal_pays_about_its_margin_and_every_deal_ends_a_return(rules):
    scores, points, outcomes, paid = deals_played(rules)
    first, margins = ~scores.any(1), points[:, 0] - points[:, 1:].mean(1)
    assert (outcomes == 0).sum() > (outcomes != 0).sum() > 0
    assert np.corrcoef(paid[first], margins[first])[0, 1] > 0.95
    assert paid[first].std() / margins[first].std() == pytest.approx(1, abs=0.2)


def test_a_deal_that_narrowly_wins_the_match_pays_more_than_its_margin_and_a_lost_one_less():
    scores, points, outcomes, paid = deals_played("classic:count_out=true,target=7", 500)
    margins = points[:, 0] - points[:, 1]
    close = ~scores.any(1) & (abs(margins) <= 3) & (outcomes != 0)
    assert close.sum() >= 3 and (outcomes * (paid - margins))[close].min() > 0


def test_an_opponents_opening_in_the_next_deal_is_no_part_of_a_return():
    table = Tables({Rules(): 1}, {load("greedy"): 1}, 64, 0, "match", "win").all[0]
    batch, rng, returns, by_points = table.batch, np.random.default_rng(0), np.zeros(64), {}
    while (first := batch.games["deal"] == 0).any():
        rewards, ended = table.step(masked_actions(batch.observe()[1], rng))
        returns += rewards[:, 0]
        for i in np.flatnonzero(ended & first):
            by_points.setdefault(tuple(batch.games["score"][i]), []).append(returns[i])
    assert len(by_points) < 32 and max(map(np.ptp, by_points.values())) < 1e-4


def test_the_ready_config_logs_matches_won_and_search_takes_its_model(tmp_path):
    run, late_deals = tmp_path / "run", ("ppo.games=4", "ppo.steps=128")
    train_tiny(run, "evaluation.baselines=[random]", *late_deals, config="match")
    shares = [value for _, value in curves(run)["won/random"]]
    assert shares and all(0 <= share <= 1 for share in shares)
    model, start = load(str(run)), Game(seed=0)
    late = Game.from_text(start.to_text().replace("score=0/0", "score=19/12"))
    assert load(f"search:model={run},simulations=8").choose(late) in late.legal_moves()
    assert model.evaluate([late.view()])[1].tolist() != model.evaluate([start.view()])[1].tolist()
    assert model.move_values(late) == pytest.approx(model.move_values(start))
    assert _other_values({"episode": "match", "reward": "win"})  # of an earlier release
