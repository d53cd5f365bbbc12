"""What a model is: anything that says, of views, how to play and what to expect."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from .errors import CasinoError
from .support.importing import summary
from .view import Views

Floats = NDArray[np.float32]


class Model(Protocol):
    """Anything with `evaluate`. It plays its likeliest action, and can guide a search."""

    def evaluate(self, views: Views, /) -> tuple[Any, Any]:
        """Probabilities, (N, 305), and values, (N, players), for N `views`: arrays or CPU tensors.

        Illegal actions are left out, and the rest scaled to add up to 1. A value is the margin that
        a seat has still to gain in this deal, in points. Seats go clockwise from the mover.
        """


def ask(model: Model, views: Views) -> tuple[Floats, Floats]:
    """A user's model's answer, checked, and with probabilities for the legal actions alone."""
    masks, name = views.observe()[1], f"{type(model).__name__}.evaluate"
    try:
        answer = model.evaluate(views)
    except Exception as error:
        raise CasinoError(f"{name} failed: {summary(error)}") from error
    shapes = masks.shape, (len(views), views.rules.players)
    wanted = (
        f"{name} must return probabilities of shape {shapes[0]} and values of shape {shapes[1]}"
    )
    try:
        with np.errstate(all="ignore"):
            probabilities, values = (np.asarray(part).astype(np.float32) for part in answer)
    except (TypeError, ValueError, RuntimeError) as error:
        raise CasinoError(f"{wanted}. {summary(error)}") from None
    if (probabilities.shape, values.shape) != shapes:
        raise CasinoError(f"{wanted}, not {probabilities.shape} and {values.shape}.")
    probabilities[masks == 0] = 0
    totals = probabilities.sum(1, keepdims=True)
    if not (np.isfinite(totals).all() and np.isfinite(values).all()):
        raise CasinoError(f"{name} returned NaN or infinity. Look for a division by zero in it.")
    if (probabilities < 0).any() or not totals.all():
        raise CasinoError(
            f"{name} must give no probability below 0, and some to a legal action of each view. "
            "If those are logits, apply the mask and a softmax."
        )
    with np.errstate(under="ignore"):
        return probabilities / totals, values
