"""Long names are shortened, and stay apart."""

import pytest

from casino_env.play.short_names import short_names


@pytest.mark.parametrize(
    ("names", "short"),
    [
        (["You", "greedy", "greedy"], ["You", "greedy", "greedy"]),
        (["You", "champion:simulations=2000"], ["You", "champion…2000"]),
        (
            [f"runs/sweep/ppo.entropy-0.{n}_seed-{seed}" for n, seed in ("20", "21", "40")],
            ["…entropy-0.2…0", "…entropy-0.2…1", "…entropy-0.4…0"],
        ),
        (["a" * 50 + "1", "a" * 50 + "2"], [f"…{'a' * 14}1", f"…{'a' * 14}2"]),
    ],
)
def test_what_differs_is_kept(names, short):
    assert short_names(names, 18) == short


def test_names_that_would_look_alike_stay_whole():
    names = ["champion:simulations=2000", "champion…2000"]
    assert short_names(names, 18) == names
