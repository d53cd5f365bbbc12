import numpy as np
import pytest

from casino_agents.support.sampling import sample, tempered

GAMES, CHANCES = np.array([0, 0, 0, 0, 2, 2]), np.array([0, 1, 3, 0, 0.2, 0.2])


@pytest.mark.parametrize(
    ("fraction", "temperature", "rows"),
    [
        (0, 1, [1, 4]),
        (0.24, 1, [1, 4]),
        (0.26, 1, [2, 4]),
        (1 - 1e-16, 1, [2, 5]),
        (0.09, 0.5, [1, 4]),
        (0.11, 0.5, [2, 4]),
        (0, 0, [2, 4]),
        (0.99, 0, [2, 4]),
    ],
)
def test_each_game_with_actions_draws_one_that_has_a_chance(fraction, temperature, rows):
    fractions = np.array([fraction, 0.7, fraction])
    assert sample(GAMES, tempered(GAMES, CHANCES, temperature), fractions).tolist() == rows


def test_any_temperature_gives_chances():
    assert tempered(GAMES, CHANCES, 1e-300).tolist() == [0, 0, 1, 0, 0.5, 0.5]
    assert tempered(GAMES, CHANCES, 1000) == pytest.approx([0, 0.5, 0.5, 0, 0.5, 0.5], abs=1e-3)
