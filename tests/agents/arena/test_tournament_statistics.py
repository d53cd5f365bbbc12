"""Intervals, ratings, the sequential test and the luck correction, against known answers.

benchmarks/tournament_statistics.py runs the same simulations at full size, on real games.
"""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize, stats

from casino_agents.arena.chunks import LUCK
from casino_agents.arena.match import MARGIN, SCORES, Match
from casino_agents.arena.statistics.estimates import Moments, unseen_variance
from casino_agents.arena.statistics.ratings import GROUPS, fit, rate
from casino_agents.arena.statistics.sequential import SequentialSettings, SequentialTest
from casino_agents.arena.tally import Tally
from casino_env import Rules
from tests.helpers.tournaments import plan_of, play


def moments_of(rows):
    moments = Moments(rows.shape[1])
    for part in np.array_split(rows, 3):
        moments.add(part)
    return moments


def covers(estimate, truth):
    return estimate.low <= truth <= estimate.high


@pytest.mark.slow
def test_intervals_cover_when_the_plays_of_a_deck_go_together():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1500):
        luck = rng.normal(size=(150, 3))
        margins = 0.8 + 2 * luck[:, :1] + rng.normal(size=(150, 2))
        moments = moments_of(np.column_stack([(margins > 0).mean(1), margins.mean(1), luck]))
        seen = Counter(margins.mean(1))
        win = covers(moments.rate(np.eye(5)[0]), stats.norm.cdf(0.8 / 5**0.5))
        controlled = covers(moments.margin(moments.controlled(1, slice(2, None)), seen, 35), 0.8)
        covered.append((win, covers(moments.margin(np.eye(5)[1], seen, 35), 0.8), controlled))
    assert np.mean(covered, axis=0) == pytest.approx([0.95] * 3, abs=0.02)


def margin_of(margins):
    match, by_deck = Match(Rules()), np.zeros((len(margins), SCORES))
    by_deck[:, MARGIN] = margins
    match.add_decks(by_deck)
    return match.margin


@pytest.mark.parametrize("sizes", [[-35], [-17.5], [-1, 0.5, 3], [-20, -2, -1, 1, 2]])
@pytest.mark.parametrize(("decks", "differing"), [(30, 1), (100, 3), (100, 8)])
def test_the_margin_is_covered_where_few_decks_differ(sizes, decks, differing):
    rng, truth = np.random.default_rng(0), np.mean(sizes) * differing / decks
    trials = rng.choice(sizes, (200, decks)) * (rng.random((200, decks)) < differing / decks)
    assert np.mean([abs(m.mean - truth) <= m.half_width for m in map(margin_of, trials)]) >= 0.93


def test_only_decks_that_are_mostly_alike_widen_an_interval():
    ordinary = np.random.default_rng(0).normal(1, 3, 40).round()
    assert margin_of(ordinary).half_width == pytest.approx(
        stats.t.ppf(0.975, 39) * stats.sem(ordinary)
    )
    assert unseen_variance(ordinary, 35) == 0
    # If 3 in 100 decks were forfeited, 1 sample in 20 would show none.
    assert min(margin_of(np.full(100, margin)).half_width for margin in (0, -35)) > 0.03 * 35


def test_a_rate_of_zero_still_has_an_interval():
    estimate = moments_of(np.zeros((500, 1))).rate(np.ones(1))
    assert estimate == pytest.approx((0, 0, 0.00766), abs=1e-5)


@pytest.mark.slow
def test_fitting_the_coefficient_adds_no_bias_even_on_few_decks():
    # Fitted on the decks that it corrects, this coefficient would cost about 0.15.
    rng, errors = np.random.default_rng(1), []
    for _ in range(2500):
        luck = rng.exponential(size=12) - 1
        moments = moments_of(np.column_stack([luck**2 - 1, luck]))
        errors.append(moments.mean_and_variance(moments.controlled(0, slice(1, None)))[0])
    assert abs(np.mean(errors)) < 3 * stats.sem(errors) < 0.05


@pytest.mark.slow
@pytest.mark.parametrize(
    ("specs", "rules", "settings"),
    [
        (("greedy", "random"), "classic", {"decks": 3000}),
        (("greedy", "random"), "mzansi:players=4", {"decks": 1500}),
        (("greedy", "random"), "common:players=3", {"decks": 300, "matches": True}),
        (("mcts:simulations=1", "greedy"), "royal", {"decks": 300}),
        (("greedy", "random"), "mini10", {"decks": 3000}),
    ],
)
def test_luck_has_a_mean_of_zero_and_follows_the_margin(specs, rules, settings):
    by_deck = play(*specs, rules=rules, games=50_000, **settings).by_deck
    luck = by_deck[:, LUCK:]
    assert (abs(luck.mean(0)) <= 3.5 * stats.sem(luck)).all()
    assert np.corrcoef(luck[:, 0], by_deck[:, MARGIN])[0, 1] > 0.1


@pytest.mark.slow
@pytest.mark.parametrize(("spec", "factor"), [("random", 2), ("mcts:simulations=20", 1.1)])
def test_the_correction_narrows_the_interval(spec, factor):
    tally = Tally(plan_of("greedy", spec))
    tally.add(play("greedy", spec, decks=500))
    estimates = tally.estimates()
    corrected, paired = estimates["margin"], estimates["paired_margin"]
    narrowing = (paired.high - paired.low) / (corrected.high - corrected.low)
    assert tally.variance_reduction() == pytest.approx(narrowing**2) and narrowing**2 > factor


def test_ratings_are_the_likeliest():
    assert fit([(0, 1)], np.array([[[10.0, 1]]]))[0] == pytest.approx([200, -200])
    pairs, wins = [(0, 1), (0, 2), (1, 2), (2, 3)], np.array([[9, 4], [2, 7], [6, 5], [30, 0.5]])

    def surprise(elo):
        leads = np.array([elo[a] - elo[b] for a, b in pairs])[:, None] * [1, -1]
        return (wins * np.log1p(10 ** (-leads / 400))).sum()

    best = optimize.minimize(surprise, np.zeros(4), tol=1e-9).x
    assert fit(pairs, wins[None])[0] == pytest.approx(best - best.mean(), abs=0.1)


def grouped(scores):
    """Scores (pairings, decks), of two games a deck, as `rate` takes them."""
    wins = np.zeros((len(scores), 2, GROUPS))
    wins[:, :, : scores.shape[1]] = 2 * np.stack([scores, 1 - scores], axis=1)
    return wins


def test_a_bot_that_never_wins_has_a_finite_rating():
    level = np.resize([0, 0.5, 1], 300)
    ratings = rate([(0, 1), (0, 2), (1, 2)], grouped(np.array([level, *np.ones((2, 300))])), 0)
    last = ratings.elo[2]
    assert -3000 < last.low < last.value - 50 and last.value < last.high < -500
    assert ratings.unseparated == [(0, 1)]


def test_rating_intervals_are_over_decks():
    # Both games of a deck go the same way, so 400 decks are worth 400 games and not 800.
    elo = rate([(0, 1)], grouped(np.resize([0.0, 1.0], (1, 400))), 0).elo[0]
    assert elo.high - elo.low == pytest.approx(1.96 * 400 / np.log(10) * 2 / 400**0.5, rel=0.08)


def verdicts(chance, trials, elo):
    rng, found = np.random.default_rng(2), []
    for _ in range(trials):
        test = SequentialTest(SequentialSettings(0.1, elo), 2)
        while test.verdict == "undecided":
            test.add(rng.binomial(2, chance, 16) / 2)
        found.append((test.verdict, covers(test.score(), chance)))
    assert np.mean([covered for _, covered in found]) >= 0.9
    return np.array([verdict for verdict, _ in found])


@pytest.mark.slow
def test_the_sequential_test_keeps_its_error_rates():
    assert np.mean(verdicts(0.5, 300, elo=40) != "equal") <= 0.1
    assert np.mean(verdicts(1 / (1 + 10**-0.1), 300, elo=40) != "stronger") <= 0.05
    assert set(verdicts(0.2, 20, elo=40)) == {"weaker"}


def test_two_decks_do_not_separate_two_bots():
    assert rate([(0, 1)], 3 * grouped(np.array([[1.0, 5 / 6]])), 0).unseparated == [(0, 1)]
