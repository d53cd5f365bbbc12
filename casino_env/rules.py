"""The options of the game, and the presets that name sets of them."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

from .core.cards import RANKS
from .core.options import DECLARED, RuleOptions
from .errors import CasinoError, SettingError
from .support.text import (
    advice,
    describe_options,
    exists,
    parse_options,
    quoted,
    quoted_path,
    to_int,
    to_path,
)

RULES_VERSION = 1  # of rule files, and of rules as configs, models and results store them

SMALL_PRESETS: dict[str, dict[str, Any]] = {
    f"mini{deck}": {"deck": deck, "suits": 2, "hand_size": hand, "table_size": table, "target": 0}
    for deck, hand, table in ((8, 2, 0), (10, 2, 2), (12, 3, 0))
}
PRESETS: dict[str, dict[str, Any]] = {
    "classic": {},
    "common": {"must_capture": "any"},
    "danish": {
        "face_values": True,
        "ace": "high",
        "casinos": "high",
        "building": False,
        "cards_points": 1,
        "spades_points": 2,
    },
    "royal": {"face_values": True, "ace": "either", "sweep_points": 0},
    "mzansi": {
        "deck": 40,
        "hand_size": 10,
        "table_size": 0,
        "build_duty": "tend",
        "one_build": True,
        "raise_own": False,
        "join_opponent": False,
        "partner_builds": True,
        "stealing": True,
        "cards_points": 2,
        "cards_tie_points": 1,
        "spades_needed": 5,
        "sweep_points": 0,
        "target": 0,
        "next_dealer": "loser",
    },
    **SMALL_PRESETS,
}
ALIASES = {"kasino": "danish", "khacno": "mzansi"}

OPTIONS = tuple(DECLARED)
CHOICES = {name: tuple(o.choices) for name, o in DECLARED.items() if isinstance(o.default, str)}
_DEFAULTS = dataclasses.asdict(RuleOptions())


@dataclass(frozen=True, kw_only=True)
class Rules(RuleOptions):
    """A value for every option of the game. It is immutable and hashable.

    Each option in the table of docs/rules.md is a keyword argument and an attribute. The defaults
    are those of `classic`.

    Raises:
        CasinoError: A value is not one that its option takes, or the options do not fit together.
    """

    def __post_init__(self) -> None:
        for name, value in self.to_dict().items():
            object.__setattr__(self, name, DECLARED[name].read(value))
        self._check_together()

    @classmethod
    def preset(cls, name: str, /, **options: Any) -> "Rules":
        """A preset's rules, with any options changed.

        Args:
            name: `classic`, `common`, `danish`, `royal`, `mzansi`, `mini8`, `mini10` or `mini12`,
                or an alias, in any case.
            **options: The options to change, such as `players=4`.

        Raises:
            CasinoError: The preset or an option is unknown, or the rules are not valid.
        """
        for key in options:
            if key not in OPTIONS:
                message = f"Unknown rule option {quoted(key)}. {advice(key, OPTIONS)}"
                raise SettingError(message, (key,))
        players = DECLARED["players"].read(options.get("players", 2))
        return cls(**_preset_options(_preset_name(name), players) | options)

    @classmethod
    def load(cls, source: "RulesLike") -> "Rules":
        """Rules from any of the ways to write them.

        Args:
            source: A preset's name, `"preset:option=value,..."`, the path of a YAML file, a mapping
                of options (perhaps with `preset` and `version`), or `Rules`.

        Raises:
            CasinoError: The source cannot be read, or the rules are not valid.
        """
        if isinstance(source, Rules):
            return source
        if isinstance(source, Mapping):
            return _from_mapping(source)
        if not isinstance(source, str | Path) or not source:
            raise CasinoError(f"{quoted(source)} is not rules. Give a preset, a file or `Rules`.")
        name, colon, options = str(source).partition(":")
        path = to_path(source)
        if isinstance(source, str) and name.strip().lower() in {*PRESETS, *ALIASES}:
            if not (colon and exists(path)):
                return cls.preset(name, **(parse_options(options) if colon else {}))
        elif not exists(path):
            if path.suffix or len(path.parts) > 1:
                raise CasinoError(f"There is no rule file {quoted_path(source)}. Check the path.")
            _preset_name(name)
        from .support.yaml_files import read_settings  # YAML is slow to import, and seldom needed

        document = read_settings(path)
        with document.blame():
            return _from_mapping(document.data)

    def to_dict(self) -> dict[str, Any]:
        """Every option, as `Rules.load` takes them."""
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        """The nearest preset and what differs from it, as `Rules.load` takes them."""
        differences = {}
        for name in PRESETS:
            preset = _DEFAULTS | _preset_options(name, self.players)
            if name not in SMALL_PRESETS or preset["deck"] == self.deck:  # its name says the deck
                differences[name] = {k: v for k, v in self.to_dict().items() if v != preset[k]}
        name = min(differences, key=lambda name: len(differences[name]))
        return f"{name}:{describe_options(differences[name])}".removesuffix(":")

    def _check_together(self) -> None:
        if self.partnerships and self.players != 4:
            message = f"partnerships needs players = 4, not {self.players}."
            raise SettingError(message, ("partnerships",))
        for name in ("building", "ace", "casinos"):
            if not self.sums and getattr(self, name) not in (False, "low"):
                off = "false" if name == "building" else "low"
                raise SettingError(f"Without sums, {name} must be {off}.", ("sums",))
        if self.deck % self.suits or self.deck > len(RANKS) * self.suits:
            raise SettingError(
                f"deck must be 1 to {len(RANKS)} times suits = {self.suits}, not {self.deck}. "
                "Change deck or suits.",
                ("deck",),
            )
        left = self.deck - self.table_size
        if left <= 0 or left % (self.players * self.hand_size):
            fits = [n for n in range(1, 27) if left > 0 and left % (self.players * n) == 0]
            fix = "Change table_size"
            if fits:
                fix += f", or use a hand_size of {', '.join(map(str, fits))}"
            raise CasinoError(
                f"deck = {self.deck} less table_size = {self.table_size} does not deal out evenly "
                f"to players = {self.players} with hand_size = {self.hand_size}. {fix}."
            )


RulesLike: TypeAlias = Rules | str | Path | Mapping[str, Any]


def _preset_name(name: object) -> str:
    word = str(name).strip().lower()
    if word not in PRESETS and word not in ALIASES:
        raise SettingError(f"Unknown preset {quoted(name)}. {advice(word, PRESETS)}", ("preset",))
    return ALIASES.get(word, word)


def _preset_options(name: str, players: int) -> dict[str, Any]:
    options = dict(PRESETS[name])
    if name == "mzansi":
        options |= {"partnerships": players == 4, "free_last_hand": players == 2}
    return options


def _from_mapping(settings: Mapping[str, Any]) -> Rules:
    options = {str(key): value for key, value in settings.items()}
    check_version(options.pop("version", RULES_VERSION), RULES_VERSION, "rules")
    for key, value in options.items():
        if key not in (*OPTIONS, "preset"):
            message = f"Unknown rule option {quoted(key)}. {advice(key, (*OPTIONS, 'preset'))}"
            raise SettingError(message, (key,))
        if value is None:
            raise SettingError(f"{key} has no value. Give it one, or leave it out.", (key,))
    return Rules.preset(options.pop("preset", "classic"), **options)


def check_version(found: object, newest: int, what: str) -> None:
    """Refuse a stored format that is newer than this release.

    Args:
        found: The version that a file gives.
        newest: The latest version that this release reads.
        what: The format's name, for the message.

    Raises:
        CasinoError: `found` is not a version, or is above `newest`.
    """
    try:
        version = to_int(found, "version", 1)
    except CasinoError as error:
        raise SettingError(str(error), ("version",)) from None
    if version > newest:
        raise SettingError(
            f"This is version {version} of the {what} format, and this casino-env reads up to "
            f"{newest}. Upgrade casino-env.",
            ("version",),
        )
