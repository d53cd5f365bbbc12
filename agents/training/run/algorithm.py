"""What a run asks of an algorithm, and the checks that name a mistake in one."""

import inspect
import math
import numbers
import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from casino_env import CasinoError
from casino_env.errors import SettingError
from casino_env.support.importing import import_object, summary
from casino_env.support.text import printable, quoted

from ...storage.models import check_temperature
from .config import BUILT_IN_ALGORITHMS, KEYS
from .metrics import RESERVED

if TYPE_CHECKING:
    from .context import Run

MAX_SCALARS = 200
_SCALAR_NAME = re.compile(r"\w[ -~\w]{0,99}")  # which no spreadsheet takes for a formula
_KEY = ("algorithm",)  # which a mistake in its code is blamed on
_METHODS = {
    "__init__": ("run", "settings"),
    "learn": ("spent",),
    "player": (),
    "state_dict": (),
    "load_state_dict": ("state",),
}


class Algorithm(Protocol):
    """A learner, which a config names as `algorithm: my.py:Mine`. It need not inherit from this.

    Torch's, NumPy's and Python's global generators are seeded for each call, so an algorithm that
    draws only from those, and whose `state_dict` is complete, resumes exactly.

    Attributes:
        name: Its section of the config, as in `--vary mine.epsilon=0.05,0.1`.
        Settings: A dataclass or a pydantic model, which that section is checked against.
        temperature: Optional. At 1 its model samples its moves by default, as a method that relies
            on mixing needs. Without it, or at 0, the model plays its likeliest action.
    """

    name: ClassVar[str]
    Settings: ClassVar[type]

    def __init__(self, run: "Run", settings: Any) -> None:
        """Take what `run` offers; `settings` is a `Settings`. On resuming, this is called too."""

    def learn(self, spent: float) -> tuple[int, Mapping[str, float]]:
        """One round. Between rounds the run logs, saves, and notices a signal.

        Args:
            spent: The share of the budget that is used, from 0 to 1.

        Returns:
            How many decisions it learned from, and numbers to log, by their names.
        """

    def player(self) -> nn.Module:
        """What to save and evaluate: a `run.network()`, a custom network or a `MixedNetwork`."""

    def state_dict(self) -> Mapping[str, Tensor]:
        """All that resuming needs, the networks' weights included, as tensors by name."""

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Go on from a `state` that `state_dict` gave. Its tensors are on the CPU."""


def algorithm_class(name: str) -> type[Algorithm]:
    """The class that a config's `algorithm` names. This runs its module."""
    source, _, member = BUILT_IN_ALGORITHMS.get(name, name).rpartition(":")
    found, it = import_object(source, member), f"The algorithm {quoted(member)}"
    if not isinstance(found, type):
        raise CasinoError(f"{it} must be a class.")
    section = getattr(found, "name", None)
    if not (isinstance(section, str) and section.isidentifier()) or section in KEYS:
        raise CasinoError(
            f'{it} needs a name for its section of the config, such as name = "mine": one word, '
            "which is not another key of the config."
        )
    if not isinstance(getattr(found, "Settings", None), type):
        raise CasinoError(f"{it} has no class Settings. Add a dataclass, even an empty one.")
    try:
        temperature_of(found)
    except CasinoError as error:
        raise CasinoError(f"{it} cannot play as it says: {error}") from None
    for method, parameters in _METHODS.items():
        wanted = f"{method}({', '.join(['self', *parameters])})"
        function = getattr(found, method, None)
        if not callable(function) or function in (object.__init__, getattr(Algorithm, method)):
            raise CasinoError(f"{it} has no method {wanted}. Add it.")
    return found


def temperature_of(kind: type[Algorithm]) -> float:
    return check_temperature(getattr(kind, "temperature", 0))


class Checked:
    """Makes an algorithm and calls it. Whatever it raises or returns amiss is a `CasinoError`."""

    def __init__(self, kind: type[Algorithm], run: "Run", settings: Any) -> None:
        self._kind = kind
        with self._calling("__init__"):
            self.algorithm = kind(run, settings)

    def learn(self, spent: float) -> tuple[int, dict[str, float]]:
        with self._calling("learn"):
            returned = self.algorithm.learn(spent)
        wanted = "(decisions, scalars), such as (8192, {'loss': 0.5})"
        if not isinstance(returned, tuple | list) or len(returned) != 2:
            raise self._amiss("learn", wanted, returned)
        decisions, scalars = _number(returned[0]), returned[1]
        if decisions is None or not (1 <= decisions < 2**53 and decisions.is_integer()):
            raise self._amiss("learn", "its decisions as a whole number above 0", returned[0])
        if not isinstance(scalars, Mapping) or len(scalars) > MAX_SCALARS:
            raise self._amiss("learn", f"a dict of at most {MAX_SCALARS} scalars", scalars)
        return int(decisions), {name: self._scalar(name, value) for name, value in scalars.items()}

    def player(self) -> nn.Module:
        with self._calling("player"):
            network = self.algorithm.player()
        if not isinstance(network, nn.Module):
            raise self._amiss("player", "a network, such as one from run.network()", network)
        return network

    def state_dict(self) -> dict[str, Tensor]:
        with self._calling("state_dict"):
            state = self.algorithm.state_dict()
        if not isinstance(state, Mapping):
            raise self._amiss("state_dict", "a dict of tensors by name", state)
        for name, value in state.items():
            wanted = f"tensors by name, in one flat dict: for {quoted(name)} a tensor"
            if not (isinstance(name, str) and isinstance(value, Tensor)):
                raise self._amiss("state_dict", wanted, type(value).__name__)
            if value.layout != torch.strided or value.is_complex() or value.is_quantized:
                raise self._amiss("state_dict", f"{wanted} that is dense and real", value.type())
        return dict(state)

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        with self._calling("load_state_dict"):
            self.algorithm.load_state_dict(state)

    def _scalar(self, name: object, value: object) -> float:
        if not (isinstance(name, str) and _SCALAR_NAME.fullmatch(name)) or RESERVED.match(name):
            wanted = "scalars with names such as 'loss/value', which the run itself does not log"
            raise self._amiss("learn", wanted, name)
        if (number := _number(value)) is None:
            raise self._amiss("learn", f"a number for the scalar {quoted(name)}", value)
        if not math.isfinite(number):
            raise CasinoError(
                f"{quoted(name)} is no longer a number. Try a lower learning rate, or leave a "
                "scalar out of a round that has no value for it."
            )
        return number

    def _amiss(self, method: str, wanted: str, returned: object) -> CasinoError:
        name = printable(self._kind.__name__)
        return SettingError(f"{name}.{method} must return {wanted}, not {quoted(returned)}.", _KEY)

    @contextmanager
    def _calling(self, method: str) -> Iterator[None]:
        try:
            yield
        except SettingError as error:
            if error.keys and error.keys[0] in KEYS:
                raise
            raise SettingError(str(error), (self._kind.name, *error.keys)) from error.__cause__
        except CasinoError:
            raise
        except (Exception, SystemExit) as error:
            name, where = printable(self._kind.__name__), self._last_own_line(error)
            raise SettingError(f"{name}.{method} failed{where}: {summary(error)}", _KEY) from error

    def _last_own_line(self, error: BaseException) -> str:
        """In the files that the algorithm's methods are in."""
        methods = (inspect.unwrap(getattr(self._kind, name)) for name in _METHODS)
        files = {method.__code__.co_filename for method in methods if inspect.isfunction(method)}
        own = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in files]
        return f" at {printable(Path(own[-1].filename).name)}, line {own[-1].lineno}" if own else ""


def _number(value: Any) -> float | None:
    if isinstance(value, Tensor | np.ndarray | np.generic) and math.prod(value.shape) == 1:
        value = value.item()
    return float(value) if isinstance(value, numbers.Real) else None
