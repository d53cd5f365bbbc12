"""The errors that bad input raises. Their messages name the cause and the fix."""


class CasinoError(ValueError):
    """Input that cannot be used: rules, a config, an agent spec, a file."""


class NotationError(CasinoError):
    """Text that is not a card, a move or a possible position."""


class IllegalMove(CasinoError):
    """A well-formed move or action that the rules do not allow here."""


class SettingError(CasinoError):
    """A bad setting in a config, a rule file or a tournament file.

    Args:
        message: The cause and the fix.
        keys: The keys and indices that lead to the setting, so that its line can be found.
    """

    def __init__(self, message: str, keys: tuple[str | int, ...] = ()) -> None:
        super().__init__(message)
        self.keys = keys


class CasinoWarning(UserWarning):
    """Something that works, but is probably not what was meant."""
