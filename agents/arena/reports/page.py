"""Makes a report.html. Whatever a template is given stays text."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from casino_env import Rules
from casino_env.play.short_names import short_names
from casino_env.support.text import printable

from ...support.shell import command, for_shell
from ..match import seatings
from ..results import Results
from . import wording
from .plots import Axis

if TYPE_CHECKING:
    import jinja2

_TEMPLATES = Path(__file__).with_name("templates")


def render(template: Path, **values: Any) -> str:
    """Fill a template that extends `base.html.jinja`. A value that it lacks is a LookupError.

    That one takes `title`, `warnings`, `rules` and `versions`.
    """
    import jinja2

    values |= {"wording": wording, "change_folder": for_shell("cd", Path.cwd())}
    try:
        return _environment(template.parent).get_template(template.name).render(values)
    except jinja2.UndefinedError as error:
        raise LookupError(error.message) from error


@cache
def _environment(folder: Path) -> "jinja2.Environment":
    import jinja2

    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([folder, _TEMPLATES]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: value if hasattr(value, "__html__") else printable(value),
        trim_blocks=True,
        keep_trailing_newline=True,
    )


def html_report(results: Results, folder: Path = Path()) -> str:
    """`folder` holds the results, and the current folder is where their specs' paths start."""
    settings, bots = results["tournament"], results["bots"]
    teams = results["partners"]
    return render(
        _TEMPLATES / "tournament.html.jinja",
        title="Casino tournament",
        warnings=[*wording.cautions(results), *results["warnings"]],
        rules=settings["rules"],
        versions=results["versions"],
        results=results,
        plays=len(seatings(Rules.load(settings["rules"]), settings["partners"])),
        elo_axis=Axis(end for bot in bots for end in bot["elo"].values()),
        ratings=[(bot["name"], bot["elo"], (), wording.rating(results, bot)) for bot in bots],
        margin_axis=Axis(end for team in teams for end in team["margin"].values()),
        teams=[
            (row.pop("partners"), team["margin"], (), row)
            for team, row in zip(teams, wording.partners(results), strict=True)
        ],
        heat=_heat,
        short_names=short_names([bot["name"] for bot in bots], 24),
        agents=[
            {"bot": one["name"], "spec": one["agent"], "SHA-256": one["sha256"] or "-"}
            for one in settings["agents"]
        ],
        replay=command("casino", "replay", folder.absolute()),
        reproduce=wording.reproduce(results, folder.absolute()),
    )


def _heat(score: float | None) -> str:
    if score is None:
        return "var(--wash)"
    depth = 0.04 + 0.7 * abs(2 * score - 1) ** 0.8
    return f"rgb(var(--{'ahead' if score > 0.5 else 'behind'}) / {depth:.2f})"
