"""`casino rules` and `casino agents`: what there is."""

import inspect
from typing import Annotated

import typer

_PRESET_NOTES = {
    "classic": "US and UK Casino",
    "common": "the same, with 'capture when you can'",
    "danish": "Kasino",
    "royal": "face cards have values, and an ace is 1 or 14",
    "mzansi": "South African khaCno",
    "mini8": "classic made small enough to solve: ace to four, in two suits",
    "mini10": "the same, with ace to five",
    "mini12": "the same, with ace to six",
}
_PATHS = {"text": ":lm.py:ask"}
_OTHER_SPECS = {
    "PATH": "A model file or a run folder, the same as model:PATH.",
    "bot.py:Class": "Your own bot; module:Class works too.",
    "exec:COMMAND": "A program in any language, which exchanges a line of JSON for each move.",
    "mix:A+B": "One of several agents for each game, by shares, as in mix:greedy@3+random.",
}


def rules(
    source: Annotated[
        str | None, typer.Argument(metavar="[RULES]", help="Print these rules as a rule file.")
    ] = None,
) -> None:
    """List the presets and their options."""
    from casino_env.rules import OPTIONS, PRESETS, RULES_VERSION, Rules

    if source is not None:
        settings = {"version": RULES_VERSION} | Rules.load(source).to_dict()
        print("\n".join(f"{key}: {str(value).lower()}" for key, value in settings.items()))
        return
    presets = [Rules.preset(name) for name in PRESETS]
    print("\n".join(f"{name:<9}{_PRESET_NOTES[name]}" for name in PRESETS), end="\n\n")
    rows = [["option", *PRESETS]]
    rows += [[key, *(str(getattr(p, key)).lower() for p in presets)] for key in OPTIONS]
    for key, *values in rows:
        print(f"{key:<21}" + "".join(f"{value:<9}" for value in values).rstrip())
    print("\nChange options as in mzansi:players=4, or in a file: casino rules mzansi > my.yaml")


def agents() -> None:
    """List the agents, and their settings."""
    from casino_env.specs import registered
    from casino_env.support.importing import summary
    from casino_env.support.text import printable

    for name, entry in sorted(registered().items()):
        try:
            factory = entry.load()
            parameters = dict(inspect.signature(factory).parameters)
        except Exception as error:
            print(f"{printable(name):<16}Not available. {summary(error)}")
            continue
        spec = name + _PATHS.get(name, ":PATH") * (parameters.pop("path", None) is not None)
        about = (inspect.getdoc(factory) or "").partition("\n")[0]
        print(f"{printable(spec):<16}{printable(about)}")
        if settings := [key for key in parameters if key not in ("rules", "seed", "settings")]:
            print(f"{'':<16}Settings: {', '.join(settings)}")
    for spec, about in _OTHER_SPECS.items():
        print(f"{spec:<16}{about}")
    print("\nAdd settings as in mcts:simulations=5000 or runs/quick:temperature=0.5")
