"""A bot in plain Python. Enter it anywhere as examples/plain_bot.py:Grabber."""

from itertools import islice

from casino_env import Move, View, check_agent


class Grabber:
    """Takes as many cards as it can."""

    def choose(self, view: View) -> Move:
        moves = islice(view.legal_moves(), 1000)  # a crowded table has billions
        return max(moves, key=lambda move: (move.verb == "capture", len(move.cards)))


if __name__ == "__main__":
    check_agent(Grabber())
    print("Grabber passed the check.")
