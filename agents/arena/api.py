"""`casino_agents.evaluate`, which `casino evaluate` calls."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from casino_env import CasinoError
from casino_env.rules import RulesLike
from casino_env.support.text import exists, printable, quoted, quoted_path, to_bool, to_int

from ..storage.files import out_folder
from ..storage.results import RESULTS, Results
from ..storage.trust import Trust, trust_flag
from ..support.callbacks import check_callback, says_stop
from ..support.shell import command
from ..workers.cluster.address import Cluster, ClusterError
from ..workers.pool import MAX_WORKERS
from .journal import JournalError
from .plan import Plan
from .progress import TournamentProgress, progress_of
from .reports.terminal import ProgressDisplay, Terminal, print_results
from .reports.wording import reproduce
from .request import AgentEntry, Request
from .tournament import JOURNAL, REPORT, Tallies, Tournament

PathLike: TypeAlias = str | os.PathLike[str]
AgentLike: TypeAlias = PathLike | Mapping[str, Any]


class TournamentResults(dict[str, Any]):
    """What `read_results` gives, and where it was written.

    Attributes:
        folder: It holds `results.json`, `results.csv` and `report.html`.
        finished: False if the callback stopped the tournament. The dict is then empty, and the
            folder holds only the games so far.
    """

    def __init__(self, results: Results | None, folder: Path) -> None:
        super().__init__(results or {})
        self.folder, self.finished = folder, results is not None


class _HaltedError(Exception):
    """The callback returned False."""


def evaluate(
    agents: AgentLike | Iterable[AgentLike] = (),
    *,
    rules: RulesLike | None = None,
    deals: int | str | None = None,
    matches: int | str | None = None,
    seed: int | str | None = None,
    out: str | os.PathLike[str] | None = None,
    anchor: str | os.PathLike[str] | None = None,
    add: AgentLike | Iterable[AgentLike] = (),
    gauntlet: bool | None = None,
    partners: bool | None = None,
    sequential: bool | Mapping[str, float] | None = None,
    records: bool | None = None,
    time_limit: float | str | None = None,
    workers: int | str | None = None,
    ray: str | None = None,
    send: PathLike | Iterable[PathLike] = (),
    resume: bool = False,
    trust: bool = False,
    callback: Callable[[TournamentProgress], object] | None = None,
    verbose: bool = False,
) -> TournamentResults:
    """Play a tournament and rate the agents, as `casino evaluate` does.

    It needs no `__main__` guard, and runs in a notebook and on any thread. However it is stopped,
    `evaluate(out=..., resume=True)` goes on from the last saved game.

    Args:
        agents: Two or more specs or paths, each of which may be `{"name": ..., "agent": spec}`. Or
            one tournament: a YAML file, earlier results, or a ready one such as `"ladder"`. The
            arguments below override its settings.
        rules: `Rules`, a preset or a rule file; `classic` by default.
        deals: Of each pairing, over all seatings; 1,000 by default.
        matches: Whole matches in place of deals.
        seed: Fixes the results; drawn at random by default.
        out: The folder to write; by default a new one in `results/`.
        anchor: The name or spec of the agent whose Elo is 0; by default the mean is.
        add: One or more agents to add to the results in `out`, or to those that `agents` names.
            Only their own pairings are played.
        gauntlet: Play only the first agent against the others.
        partners: Play every pair of agents as a team, under rules with partnerships.
        sequential: Stop each pairing once it is clear: True, or its `error_rate` and `elo`.
        records: Write every game to `games.jsonl`.
        time_limit: Seconds for a move of a user's bot; 10 by default, and 120 for each call of
            a `text:` bot.
        workers: Processes to play in; one a core by default.
        ray: The address of a Ray cluster to play on.
        send: With `ray`: files or folders for the nodes, beyond what the specs name and their code
            imports.
        resume: Go on with the tournament in `out`.
        trust: Run the code that earlier results, a journal or a model's file name. What this call
            or a YAML file names needs no trust.
        callback: Called on this thread with a `TournamentProgress`, at the start and whenever
            games have been saved. If it returns False or raises, the tournament stops.
        verbose: Show the progress and the tables, as the command does.

    Returns:
        The contents of `results.json`, with the `folder` that holds it.

    Raises:
        CasinoError: A setting or an agent cannot be used, a stored file names code that is not
            trusted, `out` holds other work, or the cluster was lost.
        OSError: A file cannot be read or written.
    """
    entered, added = _entries(agents), _entries(add)
    flags: dict[str, Any] = {"rules": rules, "deals": deals, "matches": matches, "seed": seed}
    flags |= {"gauntlet": gauntlet, "sequential": sequential, "records": records}
    flags |= {"time_limit": time_limit, "anchor": _as_text(anchor), "partners": partners}
    check_callback(callback)
    folder = out_folder(out)
    processes = None if workers is None else to_int(workers, "workers", 1, MAX_WORKERS)
    cluster, resume = Cluster.of(ray, send, verbose), to_bool(resume, "resume")
    named = (entry if isinstance(entry, str) else entry.get("agent") for entry in entered + added)
    allowed = Trust.of(trust, [spec for spec in named if isinstance(spec, str)])
    request = _request(entered, added, folder, resume, flags)
    tournament = Tournament(request, folder, resume, allowed)

    def to_go_on() -> str:
        words = ["--out", tournament.folder, *(cluster.flags if cluster else ())]
        words += trust_flag(tournament.playing or ())
        return "To go on: " + command("casino", "evaluate", "--resume", *words)

    def watch(plan: Plan, tallies: Tallies) -> None:
        progress = progress_of(plan, tallies)
        if display:
            display(progress)
        if callback and says_stop(callback(progress)) and progress.pairing:
            raise _HaltedError

    try:
        with ProgressDisplay() if verbose else nullcontext() as display:
            results: Results | None = tournament.run(processes, watch, cluster)
    except _HaltedError:
        results = None
    except ClusterError as error:
        raise CasinoError(
            f"{error}\nNo finished game is lost, and without --ray the rest are played here.\n"
            + to_go_on()
        ) from None
    except (KeyboardInterrupt, OSError, JournalError) as stop:
        if tournament.playing is not None:
            stop.add_note(to_go_on())
        raise
    assert tournament.folder
    if verbose and results:
        _show(results, tournament.folder)
    return TournamentResults(results, tournament.folder)


def _request(
    agents: list[AgentEntry],
    add: list[AgentEntry],
    folder: Path | None,
    resume: bool,
    flags: dict[str, Any],
) -> Request | None:
    """None stands for the unfinished tournament in the folder."""
    if not agents and (add or flags["anchor"] is not None):
        flag, verb = ("--add", "add to") if add else ("--anchor", "anchor")
        if folder is None:
            raise CasinoError(
                f"{flag} needs results to {verb}. Give their folder as --out, or use the reference "
                f"ladder: casino evaluate ladder {flag} AGENT."
            )
        if not exists(folder / RESULTS):
            fix = "Check the path."
            if exists(folder / JOURNAL):
                fix = "Finish its tournament first, with only --resume and --out."
            raise CasinoError(f"{quoted_path(folder)} holds no {RESULTS} to {verb}. {fix}")
        return replace(Request.of([str(folder / RESULTS)], add, resume, **flags), builds_on=True)
    if agents or not resume:
        return Request.of(agents, add, resume, **flags)
    if any(value is not None for value in flags.values()):
        raise CasinoError(
            "A tournament resumes with its own settings. Give only --out, --trust, and where to "
            "play: --workers, --ray and --send."
        )
    return None


def _entries(agents: Any) -> list[AgentEntry]:
    alone = isinstance(agents, str | os.PathLike | Mapping) or not isinstance(agents, Iterable)
    entries: list[AgentEntry] = []
    for agent in map(_as_text, [agents] if alone else agents):
        if isinstance(agent, Mapping):
            agent = {key: _as_text(value) for key, value in agent.items()}
        elif not isinstance(agent, str):
            raise CasinoError(
                f"An agent is a spec or a path, not {quoted(agent)}, since other processes load "
                "it. Put a bot's class in a file and give 'bot.py:Class', or save a network with "
                "save_model."
            )
        entries.append(agent)
    return entries


def _as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _show(results: Results, folder: Path) -> None:
    print_results(results, Terminal())
    print(f"\nReport:    {printable(folder / REPORT)}")
    if results["tournament"]["records"]:
        print(f"Replay:    {command('casino', 'replay', folder)}")
    print(f"Reproduce: {reproduce(results, folder)}")
