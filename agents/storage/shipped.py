"""The versions of the shipped models, so that what is stored names the weights that it used."""

from casino_env import CasinoError
from casino_env.specs import Spec, parse_spec, with_members

from ..text.prompt import VERSION as PROMPT_VERSION
from ..text.spec import is_text

LATEST = 3
FIRST_TO_WIN = 3  # search played for the margin before this version, in matches too
_SHIPPED = ("pretrained", "champion", "hard")
_CLASSES = {
    ("casino_agents.shipped", "Pretrained"): "pretrained",
    ("casino_agents.shipped", "Champion"): "champion",
    ("casino_agents.search.agent", "SearchAgent"): "search",
}


def resolved(spec: str, version: int = LATEST) -> str:
    """A spec with its version spelled out, if it plays a shipped model or prompt and names none.

    Search around another model has no version, and gets the objective of that time.
    """
    try:
        parsed = parse_spec(spec)
    except CasinoError:  # whoever loads it says why
        return spec
    if parsed.members:
        return with_members(spec, lambda member: resolved(member, version))
    if is_text(parsed) and "path" in parsed.options and "prompt_version" not in parsed.options:
        mark = "," if len(parsed.options) > 1 else ":"
        return f"{spec.strip().rstrip(':,')}{mark}prompt_version={PROMPT_VERSION}"
    kind, mark = _kind(parsed), "," if parsed.options else ":"
    model = parsed.options.get("model", "pretrained")
    if kind == "search" and not _names_shipped(model):
        was_for_margin = version < FIRST_TO_WIN and "objective" not in parsed.options
        return f"{spec.strip().rstrip(':,')},objective=margin" if was_for_margin else spec
    shipped = resolved(model, version) != model if kind == "search" else kind in _SHIPPED
    if not shipped or "version" in parsed.options:
        return spec
    return f"{spec.strip().rstrip(':,')}{mark}version={version}"


def _kind(spec: Spec) -> str | None:
    return spec.name if spec.source is None else _CLASSES.get((spec.source, spec.name))


def _names_shipped(spec: str) -> bool:
    try:
        return _kind(parse_spec(spec)) in _SHIPPED
    except CasinoError:
        return False
