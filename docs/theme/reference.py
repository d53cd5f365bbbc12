"""An MkDocs hook, and a Griffe extension, by which the API reference reads the sources."""

from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[2]


def on_startup(**_: object) -> None:
    """Griffe must see agents/ under the name that it installs as."""
    link = ROOT / "build" / "docs" / "casino_agents"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(ROOT / "agents")


class PlainDefaults(griffe.Extension):
    """Shows a rule's `option(2, "Players", ...)` as its default, 2."""

    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: object) -> None:
        if isinstance(attr.value, griffe.ExprCall) and str(attr.value.function) == "option":
            attr.value = attr.value.arguments[0]
