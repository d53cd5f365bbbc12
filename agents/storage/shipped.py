"""The versions of the shipped models, so that what is stored names the weights that it used."""

from casino_env import CasinoError
from casino_env.specs import parse_spec

LATEST = 2
_CLASSES = {
    ("casino_agents.shipped", "Pretrained"): "pretrained",
    ("casino_agents.shipped", "Champion"): "champion",
    ("casino_agents.search.agent", "SearchAgent"): "search",
}


def resolved(spec: str, version: int = LATEST) -> str:
    """A spec with its version spelled out, if it plays a shipped model and names none."""
    try:
        parsed = parse_spec(spec)
    except CasinoError:  # whoever loads it says why
        return spec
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
