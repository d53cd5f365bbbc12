"""Who plays whom in a comparison, as a plan for the arena."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from casino_env import CasinoError, Rules
from casino_env.support.text import quoted, quoted_path

from ..arena.entrants import Entrant, enter, try_out
from ..arena.match import seatings
from ..arena.plan import Plan
from ..arena.statistics.estimates import FEWEST_DECKS
from ..storage.comparisons import Lineup
from ..storage.trust import runs_code, trust_flag
from .groups import Group, group_runs
from .request import Request
from .runs import Player, Run, read_runs, read_snapshots, reread_runs, warn

MAX_TOTAL_DEALS = 200_000_000  # each deck's margin is kept in memory

Side: TypeAlias = Player | str  # a baseline is its spec
Pair: TypeAlias = tuple[Side, Side]


@dataclass(frozen=True)
class Contest:
    lineup: Lineup
    groups: list[Group]
    rivals: list[tuple[Group, Group]]
    snapshots: list[Player]
    pairs: list[Pair]  # in the order of the plan's pairings
    plan: Plan
    trust_flag: list[str]  # for a command that plays the lineup from a file


def arrange(request: Request) -> Contest:
    """Reads the runs and checks all that can be checked, without running any code of a user's."""
    settings, earlier = request.settings, request.earlier
    if earlier:
        runs = reread_runs([folder for group in earlier.groups for folder in group])
    else:
        runs = read_runs(request.folders)
    snapshots = read_snapshots(runs[0]) if len(runs) == 1 else []
    baselines: list[str] = list(settings["baselines"])
    for player in (*(run.player for run in runs), *snapshots):
        request.trust.check(player.path, code=player.code)
    if request.source:
        request.trust.check(request.source, specs=baselines)
    rules, groups = _common_rules(runs, settings["rules"]), group_runs(runs)
    rivals = [(b, a) for a, b in itertools.combinations(groups, 2)]
    rivals = rivals[: len(groups) - 1] if settings["gauntlet"] else rivals
    pairs, plays = list(_pairs(groups, baselines, rivals, snapshots)), len(seatings(rules))
    decks = max(-(-settings["deals"] // plays), 2)
    if (deals := len(pairs) * decks * plays) > MAX_TOTAL_DEALS:
        raise CasinoError(
            f"That is {deals:,} deals in all, and a comparison plays at most {MAX_TOTAL_DEALS:,}. "
            "Lower --deals, add --gauntlet, or name fewer runs."
        )
    _warn_of_small_samples(groups, decks)

    entrants: dict[Side, Entrant] = {spec: enter(spec, spec, rules) for spec in baselines}
    named = {run.player: f"{g.label}, seed {run.config.seed}" for g in groups for run in g.runs}
    named |= {player: f"snapshot {player.path.stem}" for player in snapshots}
    entrants |= {player: enter(name, player.spec, rules) for player, name in named.items()}
    if earlier:
        _check_unchanged(earlier, groups, snapshots, entrants, earlier.rules == rules)
    players = {
        "groups": [{str(r.folder.path): entrants[r.player].sha256 for r in g.runs} for g in groups],
        "snapshots": [entrants[player].sha256 for player in snapshots],
        "baselines": {spec: entrants[spec].sha256 for spec in baselines},
    }
    lineup = Lineup.parse(settings | players | {"rules": rules, "deals": decks * plays})
    numbers = {side: number for number, side in enumerate(entrants)}
    plan = Plan(
        tuple(entrants.values()),
        rules,
        lineup.seed,
        lineup.deals,
        pairings=tuple((numbers[a], numbers[b]) for a, b in pairs),
        time_limit=lineup.time_limit,
        reply_limit=lineup.reply_limit,
        judged=False,
    )
    flag = trust_flag(baselines, [name for player in named for name in player.code])
    return Contest(lineup, groups, rivals, snapshots, pairs, plan, flag)


def tried_out(contest: Contest) -> Plan:
    """Its plan, once the baselines and users' networks have loaded.

    One run stands for the other models: it compiles their kernels, for the workers to find.
    """
    plan, first_run = contest.plan, len(contest.lineup.baselines)
    entrants = (
        try_out(one, plan.rules, plan.time_limit) if number <= first_run or one.hosted else one
        for number, one in enumerate(plan.entrants)
    )
    return replace(plan, entrants=tuple(entrants))


def meetings(group: Group, other: Group) -> list[list[tuple[Run, Run]]]:
    """Who plays whom, in sets that share no run, so that each set is one independent seed.

    Runs with the same seed meet, since they may share their luck. The larger group's spare runs
    are dealt out among the sets. A group's only run meets each of the other's, in a set of its own.
    """
    if len(group.runs) < len(other.runs):
        return [[(a, b) for b, a in pairs] for pairs in meetings(other, group)]
    if len(other.runs) == 1:
        return [[(run, other.runs[0])] for run in group.runs]
    sets = [[(a, b) for a in group.runs if a.config.seed == b.config.seed] for b in other.runs]
    for run in group.runs:
        if all(run.config.seed != b.config.seed for b in other.runs):
            emptiest = min(range(len(sets)), key=lambda place: len(sets[place]))
            sets[emptiest].append((run, other.runs[emptiest]))
    return sets


def _pairs(
    groups: Sequence[Group],
    baselines: Sequence[str],
    rivals: Sequence[tuple[Group, Group]],
    snapshots: Sequence[Player],
) -> Iterator[Pair]:
    yield from ((run.player, spec) for group in groups for run in group.runs for spec in baselines)
    for rival in rivals:
        yield from ((a.player, b.player) for seed in meetings(*rival) for a, b in seed)
    yardsticks: list[Side] = [*baselines, groups[0].runs[0].player]
    yield from itertools.product(snapshots, yardsticks)


def _check_unchanged(
    earlier: Lineup,
    groups: Sequence[Group],
    snapshots: Sequence[Player],
    entrants: Mapping[Side, Entrant],
    same_rules: bool,
) -> None:
    """Under other rules, a shipped baseline has other weights."""
    runs = {folder: sha256 for group in earlier.groups for folder, sha256 in group.items()}
    recorded: dict[Side, str | None] = {
        **{r.player: runs.get(str(r.folder.path)) for group in groups for r in group.runs},
        **dict(zip(snapshots, earlier.snapshots, strict=False)),
        **{s: sha256 for s, sha256 in earlier.baselines.items() if same_rules or runs_code(s)},
    }
    changed = [
        side.path if isinstance(side, Player) else one.identity.file or side
        for side, one in entrants.items()
        if (sha256 := recorded.get(side)) and not one.identity.matches(sha256)
    ]
    if len(snapshots) != len(earlier.snapshots):
        what = "The run's snapshots have changed"
    elif changed:
        what = f"{quoted_path(changed[0])} has changed, or code that it runs has"
    elif [[str(r.folder.path) for r in g.runs] for g in groups] != list(map(list, earlier.groups)):
        what = "The runs' configs have changed, and group them in another way"
    else:
        return
    raise CasinoError(
        f"{what}. So the games would not be the same. Put back what was there, or compare the "
        "runs as they are now by naming their folders, with another --out."
    )


def _common_rules(runs: Sequence[Run], asked: Rules | None) -> Rules:
    rules = asked or runs[0].config.rules
    if others := [run for run in runs if run.config.rules != rules]:
        other = f"{quoted_path(others[0].folder.path)} has {quoted(others[0].config.rules, 200)}"
        if asked is None:
            raise CasinoError(
                f"The runs have different rules: {quoted_path(runs[0].folder.path)} has "
                f"{quoted(rules, 200)}, and {other}. Compare them apart, or choose the rules that "
                "all are to play with --rules."
            )
        warn(
            f"All play under {rules}, but {len(others)} of the {len(runs)} runs have other rules, "
            f"under which their curves were measured: {other}."
        )
    return rules


def _warn_of_small_samples(groups: Sequence[Group], decks: int) -> None:
    if lone := [group.label for group in groups if len(group.runs) == 1]:
        warn(
            f"{', '.join(lone)} {'has' if len(lone) == 1 else 'each have'} one seed, so the "
            "intervals leave out the luck of training. Train with --seeds 3 or more to cover it."
        )
    if decks < FEWEST_DECKS:
        warn(f"An interval needs {FEWEST_DECKS} decks, and there are {decks}. Raise --deals.")
