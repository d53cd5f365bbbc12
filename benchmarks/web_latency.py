"""How long the card table takes to answer, over HTTP on loopback, apart from a bot's thinking."""

import gc
import random
import statistics
import threading
from collections import defaultdict
from itertools import islice
from time import perf_counter
from typing import Any

import httpx

from casino_agents.cli.table_setup import open_lobby
from casino_env import Game, Rules
from casino_env.web.app import play_app
from casino_env.web.server import address, listen, make_server

TABLES = ("classic", "mzansi:players=4", "royal:table_size=36")  # the last is crowded
DEALS = 5
LIMIT = 50  # milliseconds


def play_deal(client: httpx.Client, rules: Rules, seed: int, times: dict[str, list[float]]) -> None:
    seats = [None] + ["random"] * (rules.players - 1)
    frame = client.post("/api/games", json={"rules": rules.to_dict(), "seats": seats}).json()
    game, draw = Game(rules, seed), random.Random(seed)

    def ask(what: str, **body: Any) -> Any:
        url, started = f"/api/games/{frame['id']}/{what}", perf_counter()
        answer = client.post(url, json={"version": frame["version"]} | body).raise_for_status()
        times[what].append(1000 * (perf_counter() - started))
        return answer.json()

    while not game.deal_over:
        if frame["your_turn"]:
            move = draw.choice(list(islice(game.legal_moves(), 200)))
            ask("offers", card=move.card, cards=move.cards, builds=move.builds)
            frame = ask("move", move=str(move))
        else:
            frame = ask("advance")
        game.play(frame["log"][-1]["move"])


def main() -> None:
    times: dict[str, list[float]] = defaultdict(list)
    server = make_server(play_app(open_lobby(["random"], None, seed=0)))
    gc.freeze()  # as `serve` does
    with listen("127.0.0.1", 0) as listener:
        url = address(listener)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                play_deal(client, Rules(), 0, defaultdict(list))  # loads the kernels
                for seed, rules in enumerate(TABLES * DEALS, 1):
                    play_deal(client, Rules.load(rules), seed, times)
        finally:
            server.should_exit = True
            thread.join()
    print(f"{'request':<9}{'count':>6}{'median':>9}{'99%':>9}{'slowest':>9}   (ms)")
    for what, taken in times.items():
        figures = statistics.median(taken), statistics.quantiles(taken, n=100)[98], max(taken)
        print(f"{what:<9}{len(taken):>6}" + "".join(f"{figure:>9.1f}" for figure in figures))
    if max(map(max, times.values())) > LIMIT:
        raise SystemExit(f"An answer took over {LIMIT} ms.")


if __name__ == "__main__":
    main()
