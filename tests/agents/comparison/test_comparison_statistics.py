import numpy as np
import pytest
from scipy import stats

from casino_agents.comparison.statistics import mean_margin, probability_of_improvement
from tests.helpers.games import import_benchmark


@pytest.mark.slow
@pytest.mark.parametrize("seeds", [3, 5, 10])
def test_intervals_cover_95_percent_whichever_noise_dominates(seeds):
    benchmark, rng = import_benchmark("comparison_statistics"), np.random.default_rng(seeds)
    for name, noise in benchmark.NOISES.items():
        assert 0.93 <= benchmark.margin_coverage(seeds, noise, 2000, rng) <= 0.97, name


def test_seeds_alone_or_decks_alone_give_students_interval():
    numbers = np.array([0.5, -1.0, 2.0, 3.5, 1.0])
    expected = (numbers.mean(), *stats.ttest_1samp(numbers, 0).confidence_interval())
    assert mean_margin(numbers[None]) == pytest.approx(expected)
    assert mean_margin(np.tile(numbers, (3, 1))) == pytest.approx(expected)
    assert mean_margin(np.tile(numbers, (100, 1)).T) == pytest.approx(expected)


@pytest.mark.parametrize("margins", [[[1, 2], [0, 5]], np.ones((3, 50))])
def test_too_few_decks_or_no_spread_give_no_interval(margins):
    estimate = mean_margin(np.array(margins))
    assert estimate.value == np.mean(margins) and np.isnan([estimate.low, estimate.high]).all()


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
