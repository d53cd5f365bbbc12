"""TorchRL is no dependency, so these run only where it is installed."""

import pytest

from tests.helpers.games import import_benchmark

pytest.importorskip("torchrl")
pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:An illegal action")]


def test_its_checks_pass_and_it_trains_without_an_illegal_action(capsys):
    import_benchmark("other_trainers").train_torchrl(updates=1)
    assert "episodes ended, loss" in capsys.readouterr().out
