import pytest

from casino_agents import load
from casino_agents.storage.shipped import LATEST, resolved
from casino_env import CasinoError
from tests.helpers.tournaments import evaluate


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (" Pretrained: ", "Pretrained:version=1"),
        ("champion:simulations=5", "champion:simulations=5,version=1"),
        ("casino_agents.shipped:Champion", "casino_agents.shipped:Champion:version=1"),
        (
            "search:model=pretrained:temperature=1",
            "search:model=pretrained:temperature=1,version=1",
        ),
        ("search", "search:version=1"),
        ("search:model=pretrained", "search:model=pretrained,version=1"),
        *((spec, spec) for spec in ("champion:version=2", "search:model=a,objective=win", "?")),
        ("search:model=runs/a", "search:model=runs/a,objective=margin"),
        ("search:model=pretrained:version=2",) * 2,
    ],
)
def test_only_shipped_models_without_a_version_are_pinned(spec, expected):
    assert resolved(spec, 1) == expected


@pytest.mark.parametrize(
    "spec", [f"pretrained:version={LATEST + 1}", "champion:version=0", "search:version=9"]
)
def test_an_unknown_version_is_refused(spec):
    with pytest.raises(CasinoError, match="version"):
        load(spec)


@pytest.mark.slow
def test_results_record_the_version_and_keep_the_name(tmp_path):
    results = evaluate(tmp_path, "pretrained", "pretrained:version=1", "--deals", 4)
    new, old = results["tournament"]["agents"]
    assert (new["name"], new["agent"]) == ("pretrained", f"pretrained:version={LATEST}")
    assert old["agent"] == "pretrained:version=1" and old["sha256"] != new["sha256"]
