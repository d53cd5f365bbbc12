"""Reads YAML as people save it, within limits, and remembers the line of every key.

Scalars stay text (or None), and whoever knows a key's type converts it. So `3e-4`, `"5"` and `no`
mean what they seem to, whatever YAML 1.1 would make of them.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from ..errors import CasinoError, SettingError
from .text import printable, quoted
from .text_files import read_text_file

MAX_VALUES = 5_000  # with aliases expanded
MAX_DEPTH = 12

Keys = tuple[str | int, ...]
_Entries = dict[str, tuple[yaml.Node, yaml.Node]]  # the nodes of each key, and of its value


@dataclass
class Document:
    """Settings, and where each was written."""

    source: str
    data: Any = None
    places: dict[Keys, str] = field(default_factory=dict)

    def place(self, keys: Keys) -> str:
        """Where a setting, or else the nearest one around it, was written."""
        for length in range(len(keys), 0, -1):
            if keys[:length] in self.places:
                return self.places[keys[:length]]
        return self.source

    @contextmanager
    def blame(self) -> Iterator[None]:
        """Add the file and line to any error about a setting."""
        try:
            yield
        except CasinoError as error:
            keys = error.keys if isinstance(error, SettingError) else ()
            raise CasinoError(f"{self.place(keys)}: {error}") from error.__cause__


def read_settings(path: Path) -> Document:
    """A YAML file that holds `key: value` settings."""
    name = printable(path)
    document = parse_yaml(read_text_file(path, "YAML"), name)
    if not isinstance(document.data, dict):
        found = "is empty" if document.data is None else "is not a set of settings"
        raise CasinoError(f"{name} {found}. Write one `key: value` on each line.")
    return document


def parse_yaml(text: str, source: str) -> Document:
    document = Document(source)
    text = text.replace("\xa0", " ").rstrip("\x1a")
    # PyYAML refuses tabs wherever they stand, but only those that indent are ambiguous.
    text = re.sub(r"[^ \t\r\n][^\r\n]*", lambda rest: rest[0].replace("\t", " "), text)
    text = re.sub(r"(?<![^\r\n])[ \t]+(?=[#\r\n]|\Z)", lambda blank: " " * len(blank[0]), text)
    try:
        _check_nesting(text, source)
        node = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        raise CasinoError(_syntax_message(error, text, source)) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        if isinstance(error, CasinoError):
            raise
        raise CasinoError(f"{source} is not YAML text. Save it as plain text in UTF-8.") from None
    if node is not None:
        document.data = _Converter(document).convert(node, ())
    return document


def _check_nesting(text: str, source: str) -> None:
    """Refuse deep nesting before the recursive composer meets it."""
    depth = 0
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise CasinoError(f"{source} nests more than {MAX_DEPTH} levels deep. Flatten it.")


def _syntax_message(error: yaml.MarkedYAMLError, text: str, source: str) -> str:
    mark = error.problem_mark or error.context_mark
    number = mark.line if mark else 0
    line = "".join(text.splitlines()[number : number + 1])
    if "\t" in line:
        problem = "YAML does not allow a tab here. Use spaces."
    elif "another document" in str(error.problem):
        problem = "a second document starts here. Remove the `---`."
    elif "escape" in str(error.problem):
        problem = "a backslash in double quotes is an escape. Use single quotes, or `/` in paths."
    else:
        detail = printable(error.problem)[:200]
        problem = f"not valid YAML ({detail}). Check the indent, colons and quotes."
    return f"{source}, line {number + 1}: {problem}"


class _Converter:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.values = 0

    def where(self, node: yaml.Node) -> str:
        return f"{self.document.source}, line {node.start_mark.line + 1}"

    def count(self, values: int, depth: int) -> None:
        self.values += values
        if self.values > MAX_VALUES or depth > MAX_DEPTH:
            raise CasinoError(
                f"{self.document.source} expands to more than {MAX_VALUES:,} values or "
                f"{MAX_DEPTH} levels. Remove its aliases (`*name`), or shorten it."
            )

    def convert(self, node: yaml.Node, keys: Keys) -> Any:
        self.count(1, len(keys))
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag.endswith(":null") else node.value
        if isinstance(node, yaml.SequenceNode):
            for i, item in enumerate(node.value):
                self.document.places[*keys, i] = self.where(item)
            return [self.convert(item, (*keys, i)) for i, item in enumerate(node.value)]
        mapping = {}
        for key, (key_node, value) in self.entries(node, len(keys)).items():
            self.document.places[*keys, key] = self.where(key_node)
            mapping[key] = self.convert(value, (*keys, key))
        return mapping

    def entries(self, node: yaml.Node, depth: int) -> _Entries:
        """A mapping's keys and values, over those that `<<` merges in; of those, the first wins."""
        own: _Entries = {}
        merged: _Entries = {}
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise CasinoError(f"{self.where(key_node)}: a key must be a plain word.")
            if key_node.tag.endswith(":merge"):
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(other, yaml.MappingNode):
                        raise CasinoError(
                            f"{self.where(key_node)}: `<<` merges settings, or a list of them. "
                            "Write `<<: *name`, and `&name` before the settings to share."
                        )
                    self.count(1 + len(other.value), depth)
                    for key, entry in self.entries(other, depth + 1).items():
                        merged.setdefault(key, entry)
            elif key_node.value in own:
                raise CasinoError(
                    f"{self.where(key_node)}: {quoted(key_node.value)} is given twice. Keep one."
                )
            else:
                own[key_node.value] = key_node, value
        return merged | own
