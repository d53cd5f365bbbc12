"""How long `casino replay` takes to start and list a large tournament's games."""

import argparse
import dataclasses
import re
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import httpx
import psutil

from casino_agents.arena.records import read_records

CASINO = str(Path(sys.executable).with_name("casino"))
PLAYED = 200  # games; the file repeats them, under other deck numbers


def write_games(folder: Path, count: int) -> Path:
    options = ["--deals", str(PLAYED), "--seed", "0", "--workers", "1", "--records"]
    command = [CASINO, "evaluate", "greedy", "random", *options, "--out", str(folder / "few")]
    subprocess.run(command, check=True, capture_output=True)
    games = islice(cycle(read_records(folder / "few" / "games.jsonl")), count)
    path = folder / "games.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for number, game in enumerate(games):
            file.write(dataclasses.replace(game, deck=number // 2).to_line())
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000)
    count = parser.parse_args().games
    requests = {
        "from the command to the list": "records",
        "a bot's losses, worst first": "records?bot=greedy&result=lost&order=worst",
        "all games by margin": "records?order=worst",
        "the last game": f"records/{count}/1",
    }
    with tempfile.TemporaryDirectory() as folder, httpx.Client(trust_env=False) as client:
        path = write_games(Path(folder), count)
        print(f"{count:,} games, {path.stat().st_size / 1e6:.0f} MB")
        command = [CASINO, "replay", str(path), "--no-browser", "--port", "0"]
        started, used = perf_counter(), 0.0
        with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                url = re.findall(r"http\S+", server.stdout.readline())[0]
                for what, route in requests.items():
                    client.get(f"{url}api/{route}", timeout=600).raise_for_status()
                    now, cpu = perf_counter(), sum(server.cpu_times()[:2])
                    print(f"{what:<32}{now - started:6.2f} s ({cpu - used:.2f} s of CPU)")
                    started, used = now, cpu
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
