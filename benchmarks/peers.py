"""The speed of casino-env: beside its peers, by preset, by size, by dtype, and on two threads.

Linux only. All but the threads run pinned to one core. Each figure is a median, after a warm-up.
"""

import argparse
import os
from importlib import metadata

from speed import ours
from speed.timing import Trial, median_rates

from casino_env.rules import PRESETS, SMALL_PRESETS

CORES = sorted(os.sched_getaffinity(0))
LARGE = 10 * ours.GAMES

SELF_PLAY, VECTOR, SINGLE, MCTS = "`SelfPlayEnv`", "vector environment", "`Casino-v0`", "`mcts`"


def show(heading: str, *rows: str) -> None:
    """Print a Markdown table, from rows whose cells are separated by `|`."""
    rule = "|".join(["---"] * len(heading.split("|")))
    lines = (f"| {row.replace('|', ' | ')} |" for row in (heading, rule, *rows))
    print(*lines, "", sep="\n", flush=True)


def peers(repeats: int) -> None:
    try:
        from speed import theirs  # once pinned, so that JAX starts one thread
    except ImportError as error:
        raise SystemExit(f'{error}. Install the peers: pip install -e ".[bench]"') from None
    print(*(f"{n} {metadata.version(n)}" for n in ("open-spiel", "pgx", "jax", "rlcard")), sep=", ")
    uno = {"RLCard `uno`": theirs.rlcard_steps("uno", 5000)}
    rivals: dict[str, dict[str, Trial]] = {
        SELF_PLAY: {
            "OpenSpiel `gin_rummy`, `observation_tensor`": theirs.openspiel_steps(
                "gin_rummy", False
            ),
            "OpenSpiel `gin_rummy`, an observer": theirs.openspiel_steps("gin_rummy", True),
            "Pgx `leduc_holdem`, `auto_reset`": theirs.pgx_auto_reset("leduc_holdem", 60),
            "Pgx `leduc_holdem`, in rounds": theirs.pgx_rounds("leduc_holdem", 30),
            "Pgx `sparrow_mahjong`, in rounds": theirs.pgx_rounds("sparrow_mahjong", 1),
            "RLCard `gin-rummy`": theirs.rlcard_steps("gin-rummy", 2000),
        },
        VECTOR: uno,
        SINGLE: uno,
        MCTS: {"OpenSpiel's C++ ISMCTS, `hearts`": theirs.openspiel_ismcts("hearts")},
    }
    own = {SELF_PLAY: ours.self_play()}  # int8, as the others are here; `dtypes` has their default
    own |= {VECTOR: ours.vector(dtype="int8"), SINGLE: ours.single(dtype="int8")}
    own[MCTS], trials = ours.mcts(), {}
    for name, others in rivals.items():
        trials |= {name: own[name], **others}
    rates = median_rates(trials, repeats)
    show(
        "ours|a second|bytes|peer|a second|bytes|ratio",
        *(
            f"{name}|{rates[name]:,.0f}|{own[name].size or ''}|"
            f"{peer}|{rates[peer]:,.0f}|{trial.size or ''}|{rates[name] / rates[peer]:.2f}"
            for name, others in rivals.items()
            for peer, trial in others.items()
        ),
    )


def presets(repeats: int) -> None:
    kinds = (ours.self_play, ours.previews)
    names = [name for name in PRESETS if name not in SMALL_PRESETS]
    rates = median_rates({(n, kind): kind(n) for n in names for kind in kinds}, repeats)
    steps = {name: rates[name, ours.self_play] for name in names}
    show(
        "rules|decisions a second|of `classic`'s|positions previewed a second",
        *(
            f"{name}|{rate:,.0f}|{rate / steps['classic']:.2f}|{rates[name, ours.previews]:,.0f}"
            for name, rate in steps.items()
        ),
    )


def sizes(repeats: int) -> None:
    kinds, counts = (ours.self_play, ours.output_alone), (ours.GAMES, LARGE)
    trials = {(games, kind): kind(games=games) for games in counts for kind in kinds}
    times = {key: 1e9 / rate for key, rate in median_rates(trials, repeats).items()}
    rows = []
    for games in counts:
        step, output = (times[games, kind] for kind in kinds)
        growth, size = step / times[counts[0], kinds[0]], trials[games, kinds[1]].size
        rows.append(f"{games:,}|{step:.0f}|{growth:.2f}|{size}|{output:.0f}|{step / output:.1f}")
    show("games|ns a decision|growth|bytes of output|ns to write them alone|ratio", *rows)


def dtypes(repeats: int) -> None:
    jobs, kinds = {VECTOR: ours.vector, SINGLE: ours.single}, ("float32", "int8")
    trials = {(name, kind): job(dtype=kind) for name, job in jobs.items() for kind in kinds}
    rates = median_rates(trials, repeats)
    rows = ("|".join([name, *(f"{rates[name, kind]:,.0f}" for kind in kinds)]) for name in jobs)
    show("steps a second|float32|int8", *rows)


def threads(repeats: int) -> None:
    if len(CORES) < 2:
        raise SystemExit("Timing threads needs two cores. Leave that part out.")
    os.sched_setaffinity(0, CORES[-2:])
    jobs = {SELF_PLAY: ours.self_play, VECTOR: ours.vector, "previews": ours.previews}
    jobs["control: two separate `SelfPlayEnv`s"] = ours.separate_halves
    trials = {
        (name, games, count): job(games=games, threads=count)
        for name, job in jobs.items()
        for games in (ours.GAMES, LARGE)
        for count in (1, 2)
    }
    trials |= {(MCTS, 64, count): ours.batched_mcts(64, count) for count in (1, 2)}
    rates = median_rates(trials, repeats)
    pairs = {
        (name, games): (rates[name, games, 1], rates[name, games, 2]) for name, games, _ in rates
    }
    show(
        "work|games|one thread, a second|two threads|ratio",
        *(
            f"{name}|{games:,}|{one:,.0f}|{two:,.0f}|{two / one:.2f}"
            for (name, games), (one, two) in pairs.items()
        ),
    )


def main() -> None:
    parts = {part.__name__: part for part in (peers, presets, sizes, dtypes, threads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--repeats", type=int, default=9)
    args = parser.parse_args()
    for name in args.parts:
        os.sched_setaffinity(0, CORES[-1:])
        parts[name](max(args.repeats, 1))


if __name__ == "__main__":
    main()
