"""The versions of the shipped models, so that what is stored names the weights that it used."""

from casino_env import CasinoError
from casino_env.specs import parse_spec, with_members

from ..text.prompt import VERSION as PROMPT_VERSION
from ..text.spec import is_text

LATEST = 3
_CLASSES = {
    ("casino_agents.shipped", "Pretrained"): "pretrained",
    ("casino_agents.shipped", "Champion"): "champion",
    ("casino_agents.search.agent", "SearchAgent"): "search",
}


def resolved(spec: str, version: int = LATEST) -> str:
    """A spec with its version spelled out, if it plays a shipped model or prompt and names none."""
    try:
        parsed = parse_spec(spec)
    except CasinoError:  # whoever loads it says why
        return spec
    if parsed.members:
        return with_members(spec, lambda member: resolved(member, version))
    if is_text(parsed) and "path" in parsed.options and "prompt_version" not in parsed.options:
        mark = "," if len(parsed.options) > 1 else ":"
        return f"{spec.strip().rstrip(':,')}{mark}prompt_version={PROMPT_VERSION}"
    kind = parsed.name if parsed.source is None else _CLASSES.get((parsed.source, parsed.name))
    model = parsed.options.get("model", "pretrained")
    shipped = (
        resolved(model, version) != model
        if kind == "search"
        else kind in ("pretrained", "champion", "hard")
    )
    if not shipped or "version" in parsed.options:
        return spec
    return f"{spec.strip().rstrip(':,')}{',' if parsed.options else ':'}version={version}"
