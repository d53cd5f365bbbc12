"""The champion's time for a move on one core, over whole deals of `classic`, and its memory."""

import time

import numpy as np
import psutil

from casino_agents import load
from casino_env import Game

DEALS = 12


def main() -> None:
    champion, seconds, peak = load("champion", seed=0), [], 0
    for seed in range(DEALS + 1):
        game = Game("classic", seed)
        while not game.deal_over:
            started = time.perf_counter()
            move = champion.choose(game)
            seconds += [time.perf_counter() - started] * (seed > 0)  # the first deal warms up
            game.play(move)
        peak = max(peak, psutil.Process().memory_info().rss)
    mean, longest = 1000 * np.mean(seconds), 1000 * max(seconds)
    print(
        f"{len(seconds)} moves: mean {mean:.0f} ms, longest {longest:.0f} ms; {peak / 1e9:.2f} GB"
    )


if __name__ == "__main__":
    main()
