"""Checks the tournament's statistics by simulation: coverage, error rates and bias.

Real games make a population of decks, whose means are then known exactly. Each simulated
tournament draws its decks from that population, and goes through the code that real ones do.
"""

import argparse
from collections import Counter

import numpy as np
from scipy import stats

from casino_agents.arena.chunks import LUCK, Outcome
from casino_agents.arena.dispatch import play_chunks
from casino_agents.arena.match import DRAW, MARGIN, WIN, forfeit_margin
from casino_agents.arena.plan import Chunk, Plan
from casino_agents.arena.request import Request
from casino_agents.arena.statistics.estimates import unseen_variance
from casino_agents.arena.statistics.ratings import fit, rate
from casino_agents.arena.statistics.sequential import UNDECIDED, SequentialSettings, SequentialTest
from casino_agents.arena.tally import Tally
from casino_agents.storage.trust import Trust

SEED = 2026
AGENTS = ["mcts:simulations=20", "greedy", "random"]
DIFFERING = (0.5, 2, 4, 8, 15, 40)


def population(agents: list[str], deals: int) -> tuple[Plan, np.ndarray]:
    """A plan, and its decks' rows, shape (pairings, decks, columns)."""
    request = Request.of(agents, deals=deals, seed=SEED)
    plan = request.entered(request.plan(), range(len(agents)), Trust(), going_on=False)
    pairings = range(len(plan.pairings))
    chunks = (Chunk(p, first, 250) for p in pairings for first in range(0, plan.decks, 250))
    outcomes = sorted(play_chunks(plan, chunks), key=lambda o: o.chunk)
    rows = np.concatenate([outcome.by_deck for outcome in outcomes])
    return plan, rows.reshape(len(pairings), -1, rows.shape[1])


def tally_of(plan: Plan, rows: np.ndarray) -> Tally:
    tally = Tally(plan)
    tally.add(Outcome(Chunk(0, 0, len(rows)), rows, tally.by_bot))
    return tally


def scores_of(rows: np.ndarray) -> np.ndarray:
    return rows[..., WIN] + rows[..., DRAW] / 2


def bias(plan: Plan, rows: np.ndarray) -> None:
    """The mean correction, over separate tournaments of 100 real decks. Nothing is resampled."""
    for (a, b), decks in zip(plan.pairings, rows, strict=True):
        estimates = [
            tally_of(plan, part).estimates() for part in np.split(decks, len(decks) // 100)
        ]
        shifts = [e["margin"].value - e["paired_margin"].value for e in estimates]
        worst = abs(decks[:, LUCK:].mean(0) / stats.sem(decks[:, LUCK:])).max()
        print(
            f"{plan.entrants[a].name} against {plan.entrants[b].name}, {len(decks):,} decks: mean "
            f"correction {np.mean(shifts):+.3f} ± {1.96 * stats.sem(shifts):.3f}; the luck term "
            f"furthest from zero is {worst:.1f} standard errors off",
            flush=True,
        )


def coverage(plan: Plan, rows: np.ndarray, decks: int, trials: int) -> None:
    rows = rows.copy()
    rows[..., LUCK:] -= rows[..., LUCK:].mean(1, keepdims=True)  # as in the endless population
    means, scores = rows.mean(1), scores_of(rows).mean(1)
    truth = {"win": means[:, WIN], "draw": means[:, DRAW], "loss": 1 - scores - means[:, DRAW] / 2}
    truth |= dict.fromkeys(("margin", "paired_margin"), means[:, MARGIN])
    truth["elo"] = fit(plan.pairings, np.column_stack([scores, 1 - scores])[None])[0]
    rng, covered = np.random.default_rng(SEED), {name: np.zeros(3) for name in truth}
    for trial in range(trials):
        drawn = rows[:, rng.integers(rows.shape[1], size=decks)]
        tallies = [tally_of(plan, pairing) for pairing in drawn]
        estimates = [tally.estimates() for tally in tallies]
        ratings = rate(plan.pairings, np.array([tally.wins for tally in tallies]), trial)
        for name, values in truth.items():
            found = ratings.elo if name == "elo" else [estimate[name] for estimate in estimates]
            covered[name] += [e.low <= v <= e.high for e, v in zip(found, values, strict=True)]
    for name, counts in covered.items():
        shares = "  ".join(f"{count / trials:.1%}" for count in counts)
        print(f"{decks} decks, {name:<14}{shares}", flush=True)


def rare_differences(plan: Plan, rows: np.ndarray, decks: int, trials: int) -> None:
    """A bot and its copy, which differ on a few decks: as two real bots do, or by forfeiting.

    Their luck is a real pairing's, and so is the margin of the seating that is not forfeited.
    """
    rng, most = np.random.default_rng(SEED), forfeit_margin(plan.rules)
    rows = rows.copy()
    rows[:, LUCK:] -= rows[:, LUCK:].mean(0)
    played, one_seat = rows[:, MARGIN], (rows[:, MARGIN] - most) / 2
    kinds = {
        "other moves": played,
        "one seat forfeits": one_seat,
        "both seats forfeit": np.full(len(rows), -most),
        "mixed": np.where(np.arange(len(rows)) % 5, played, one_seat),
    }
    for kind, margins in kinds.items():
        shares = []
        for share in (n / decks for n in DIFFERING if n <= decks / 2):
            covered, truth = np.zeros(3), share * margins.mean()
            for _ in range(trials):
                drawn = rows[picks := rng.integers(len(rows), size=decks)]
                drawn[:, MARGIN] = margins[picks] * (rng.random(decks) < share)
                tally = tally_of(plan, drawn)
                corrected = tally.estimate_margin(
                    tally.moments.controlled(MARGIN, slice(LUCK, None))
                )
                mean, half, *_ = tally.margin
                plain = stats.t.ppf(0.975, decks - 1) * drawn[:, MARGIN].std(ddof=1) / decks**0.5
                error = abs(mean - truth)
                covered += corrected.low <= truth <= corrected.high, error <= half, error <= plain
            shares.append(covered / trials)
        margin, paired, student = (f"{min(s):.1%} to {max(s):.1%}" for s in np.transpose(shares))
        print(
            f"{decks} decks, {kind:<19}margin {margin}, paired {paired}, Student's alone {student}",
            flush=True,
        )


def widening(plan: Plan, rows: np.ndarray, decks: int, trials: int) -> None:
    """What the allowance for unseen decks costs ordinary pairings."""
    rng, most = np.random.default_rng(SEED), forfeit_margin(plan.rules)
    drawn = rng.choice(rows[..., MARGIN], (trials, decks), axis=1).reshape(-1, decks)
    wider = np.array([unseen_variance(margins, most) > 0 for margins in drawn])
    print(f"{decks} decks, ordinary pairings: {wider.mean():.2%} of intervals are widened")


def sequential(scores: np.ndarray, trials: int) -> None:
    """Real scores, each mirrored with the chance that gives a wanted difference in Elo."""
    rng, settings, ahead = np.random.default_rng(SEED), SequentialSettings(), abs(scores - 0.5)
    for elo in (0, settings.elo, 50, 100):
        mean = 1 / (1 + 10 ** (-elo / 400))
        keep = 0.5 + (mean - 0.5) / (2 * ahead.mean())
        verdicts, decks = Counter[str](), 0
        for _ in range(trials):
            test = SequentialTest(settings, 2)
            while test.verdict == UNDECIDED:
                test.add(0.5 + rng.choice(ahead, 8) * np.where(rng.random(8) < keep, 1, -1))
                decks += 8
            verdicts[test.verdict] += 1
        shares = ", ".join(f"{name} {n / trials:.1%}" for name, n in verdicts.most_common())
        print(
            f"{elo:g} Elo apart: {shares}; {2 * decks / trials:,.0f} deals on average", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["bias", "coverage", "rare", "sequential"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--decks", type=int, nargs="+", default=[100, 500], help="of each tournament"
    )
    parser.add_argument("--trials", type=int, default=2000)
    args = parser.parse_args()
    if "bias" in args.parts:
        bias(*population(["greedy", "random"], 400_000))
        bias(*population(AGENTS[:2], 40_000))
    if "coverage" in args.parts:
        plan, rows = population(AGENTS, 6000)
        print(f"Coverage, for the three pairings of {', '.join(AGENTS)}; Elo for the three bots")
        for decks in args.decks:
            coverage(plan, rows, decks, args.trials)
    if "rare" in args.parts:
        plan, rows = population(AGENTS, 1000)
        print(f"Coverage, where {', '.join(map(str, DIFFERING))} decks differ on average")
        for decks in args.decks:
            rare_differences(plan, rows[0], decks, args.trials)
            widening(plan, rows, decks, args.trials)
    if "sequential" in args.parts:
        sequential(scores_of(population(AGENTS[:2], 2000)[1][0]), args.trials)


if __name__ == "__main__":
    main()
