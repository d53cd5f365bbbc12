"""The players that come with the package. docs/champion.md says how they were made."""

import functools
from dataclasses import replace
from pathlib import Path

from casino_env import Rules
from casino_env.support.text import to_int

from .network.appraisers import Appraiser
from .network.players import NetworkAgent, load_appraiser
from .search.agent import SearchAgent
from .storage.models import read_model
from .storage.shipped import LATEST

MODELS = Path(__file__).with_name("models")
# The network's work for a move: under 0.1 s, but a count, so that games can be repeated.
_WORK = {1: 64_000, 2: 30_000, 3: 36_000}
# A strong opponent is read best at a high temperature, but punishes a plan that counts on errors.
_SHARPNESS = {1: 1.0, 2: 1.0, 3: 2.25}
_FOLDERS = {1: MODELS, 2: MODELS / "v2", 3: MODELS / "v3"}
_WITH_GENERAL = (1, 2)  # the other versions keep the models that they do not replace
_CLASSIC_FOR_MORE = {f"classic:players={n}": "classic-3-4" for n in (3, 4, "4,partnerships=true")}
# The rules that have a model of their own, and its name. All others share `general`.
_SPECIALISTS: dict[int, dict[str, str]] = {
    1: {"classic": "classic"},
    2: {
        **{name: name for name in ("classic", "common", "danish", "mzansi")},
        **_CLASSIC_FOR_MORE,
    },
    3: {
        **{name: name for name in ("classic", "common", "danish", "royal", "mzansi")},
        **_CLASSIC_FOR_MORE,
        "mzansi:players=4": "mzansi-4",
    },
}
# They change play so little that the specialist is kept under them.
_MINOR_OPTIONS = (
    *("target", "next_dealer", "count_out"),
    *("face_capture", "last_hand_sweeps", "sweeps_cancel"),
)


def model_for(rules: Rules, version: int = LATEST) -> Path:
    """The file of the shipped model that plays these rules, whatever their `_MINOR_OPTIONS`."""
    minor = {name: getattr(rules, name) for name in _MINOR_OPTIONS}
    for spec, name in _SPECIALISTS[version].items():
        if replace(Rules.load(spec), **minor) == rules:
            return _FOLDERS[version] / f"{name}.safetensors"
    if version in _WITH_GENERAL:
        return _FOLDERS[version] / "general.safetensors"
    return model_for(rules, version - 1)


@functools.cache
def _read(path: Path) -> Appraiser:
    return load_appraiser(read_model(path))


@functools.lru_cache(maxsize=256)
def _appraiser(rules: Rules, version: int) -> Appraiser:
    return _read(model_for(rules, version))


class Pretrained(NetworkAgent):
    """The shipped network alone, for any rules.

    Args:
        rules: The rules whose model file `path` names. It plays any others too.
        temperature: 0 plays the likeliest action; above 0, actions are drawn.
        version: Which weights: 1, 2, or by default 3, the best that are shipped.

    Raises:
        CasinoError: If there is no such version.
    """

    def __init__(
        self, rules: Rules | None = None, temperature: float = 0.0, version: int = LATEST
    ) -> None:
        super().__init__(temperature)
        self.version = to_int(version, "version", 1, LATEST)
        self.path = model_for(rules or Rules(), self.version)
        _read(self.path)  # now, and not in a move that has a time limit

    def _network_for(self, rules: Rules) -> Appraiser:
        return _appraiser(rules, self.version)


class Champion(SearchAgent):
    """The strongest player: the shipped network, with search and the endgame solver.

    Args:
        rules: As for `Pretrained`.
        simulations: A budget for each move, in place of the default of about 0.1 s of work.
        seconds: The same, by the clock.
        version: As for `Pretrained`.
        objective: `win`, `margin` or `auto`, as for `SearchAgent`.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        simulations: int | None = None,
        seconds: float | None = None,
        version: int = LATEST,
        objective: str | None = None,
    ) -> None:
        version = to_int(version, "version", 1, LATEST)
        self.sharpness = _SHARPNESS[version]
        if simulations is None and seconds is None:
            simulations, self.max_work = 10**6, _WORK[version]
        super().__init__(
            "pretrained", rules, simulations, seconds, version=version, objective=objective
        )
