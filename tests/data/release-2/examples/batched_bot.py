"""A bot that decides for many games at once. Enter it as examples/batched_bot.py:Eager."""

import numpy as np

from casino_env import Views, action_name, check_agent

LIKING = {"pick": 3, "capture": 2, "trail": 1}  # by the first word of an action's name


class Eager:
    """Captures when it can, and goes on picking up cards for as long as it can."""

    def __init__(self) -> None:
        self.scores: np.ndarray | None = None

    def decide(self, views: Views) -> np.ndarray:
        _observations, masks = views.observe()  # a row for each game; a network would use both
        if self.scores is None:
            words = [action_name(action).split()[0] for action in range(masks.shape[1])]
            self.scores = np.array([LIKING.get(word, 0) for word in words])
        return np.where(masks, self.scores, -1).argmax(axis=1)


if __name__ == "__main__":
    check_agent(Eager(), deals=256)
    print("Eager passed the check.")
