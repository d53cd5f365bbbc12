import numpy as np
import pytest
from scipy import stats

from casino_agents.comparison.statistics import (
    mean_margin,
    mean_over_seeds,
    probability_of_improvement,
)
from tests.helpers.games import import_benchmark

MOST = 11.0


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [3, 10])
def test_intervals_cover_95_percent_whichever_noise_dominates(seeds):
    benchmark, rng = import_benchmark("comparison_statistics"), np.random.default_rng(seeds)
    for name, noise in benchmark.NOISES.items():
        most = 0.97 if noise.seed else 0.99
        assert 0.93 <= benchmark.margin_coverage(seeds, noise, 2000, rng) <= most, name


@pytest.mark.slow
@pytest.mark.parametrize("shared", [True, False])
def test_intervals_cover_where_few_decks_differ(shared):
    benchmark, rng = import_benchmark("comparison_statistics"), np.random.default_rng(0)
    for expected in benchmark.RARE_DECKS:
        assert benchmark.rare_coverage(3, expected, shared, 500, rng) >= 0.93, expected


def test_seeds_alone_or_decks_alone_give_students_interval():
    numbers = np.array([0.5, -1.0, 2.0, 3.5, 1.0])
    expected = (numbers.mean(), *stats.ttest_1samp(numbers, 0).confidence_interval())
    assert mean_margin(numbers[None], MOST) == pytest.approx(expected)
    assert mean_margin(np.tile(numbers, (3, 1)), MOST) == pytest.approx(expected)
    assert mean_margin(numbers[:, None] + np.linspace(-1e-3, 1e-3, 100), MOST) == pytest.approx(
        expected
    )


def test_seeds_that_agree_by_chance_leave_the_noise_of_the_decks():
    margins = np.random.default_rng(0).normal(0, 3, (3, 200))
    margins += 0.1 - margins.mean(1, keepdims=True)
    expected = stats.ttest_1samp(margins.mean(0), 0).confidence_interval()
    assert mean_margin(margins, MOST)[1:] == pytest.approx(expected)


def test_too_few_decks_give_no_interval_and_decks_that_are_alike_give_a_width():
    estimate = mean_margin(np.array([[1.0, 2], [0, 5]]), MOST)
    assert estimate.value == 2 and np.isnan([estimate.low, estimate.high]).all()
    value, low, high = mean_margin(np.ones((3, 50)), MOST)
    assert low < value == 1 < high


def test_a_mean_over_seeds_has_students_interval_above_zero():
    figures = np.array([0.5, 0.6, 0.8])
    expected = stats.ttest_1samp(figures, 0).confidence_interval()
    assert mean_over_seeds(figures)[1:] == pytest.approx(expected)
    assert mean_over_seeds(np.array([0.1, 0.9])).low == 0
    assert np.isnan([mean_over_seeds(np.full(n, 0.3)).high for n in (1, 3)]).all()


def test_the_probability_is_mann_and_whitneys_averaged_over_tasks():
    rng = np.random.default_rng(0)
    scores, others = rng.integers(5, size=(4, 3)), rng.integers(4, size=(7, 3))
    chance = probability_of_improvement(scores, others)
    assert chance.value == pytest.approx(stats.mannwhitneyu(scores, others).statistic.mean() / 28)
    mirrored = probability_of_improvement(others, scores)
    assert mirrored == pytest.approx((1 - chance.value, 1 - chance.high, 1 - chance.low))


def test_three_seeds_on_one_side_do_not_make_it_certain():
    three, ten = (probability_of_improvement(np.ones((n, 1)), np.zeros((n, 1))) for n in (3, 10))
    assert three.value == three.high == 1 and three.low < 0.5 < ten.low < 1
