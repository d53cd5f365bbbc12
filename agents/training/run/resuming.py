"""What a stored run may go on with: which code it runs, and which settings may change."""

from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

from casino_env import CasinoError
from casino_env.errors import SettingError
from casino_env.support.text import exists, printable, quoted_path

from ...storage.runs import Checkpoint, read_checkpoint
from ...storage.trust import Trust
from ...support.settings import flattened
from .config import Config
from .folder import RunFolder
from .overrides import Draft, Override, load_config
from .sections import own_section

_OF_THE_RESULT = ("evaluation.baselines", "evaluation.final_decks")  # which is measured anew


class Stored(NamedTuple):
    """A run as it is to go on."""

    config: Config
    draft: Draft
    checkpoint: Checkpoint | None

    @classmethod
    def read(cls, folder: RunFolder, overrides: Sequence[str] = ()) -> "Stored":
        """This runs no code."""
        config, draft = load_config(folder.config, overrides)
        checkpoint = _checkpoint(folder)
        nearby = checkpoint.nearby if checkpoint else {}
        moved = [
            Override.of(key, nearby[name], printable(folder.checkpoint))
            for key, name in config.code().items()
            if nearby.get(name, name) != name and key.partition(".")[0] not in draft.flags
        ]
        if moved:
            config, draft = load_config(folder.config, [*overrides, *moved])
        return cls(config, draft, checkpoint)

    @property
    def is_spent(self) -> bool:
        done = self.checkpoint and self.checkpoint.progress
        return bool(done and self.config.budget.spent(done.decisions, done.seconds) >= 1)

    def check(self, folder: RunFolder, trust: Trust) -> None:
        """Refuse code that is not trusted, and a setting that the run would never train with."""
        trust.check(folder.config, self.config.specs(), self.config.code().values())
        before = Config.parse(self.checkpoint.config) if self.checkpoint else None
        with self.draft.blame():
            check_kept(self.config, before or load_config(folder.config)[0])
            if not (before and self.is_spent):
                return
            before = before.model_copy(update={"algorithm": self.config.algorithm})
            changed = differences(self.config, before)
            if changed := [key for key in changed if not key.startswith(_OF_THE_RESULT)]:
                assert self.checkpoint
                done = self.checkpoint.progress
                finished = before.budget.spent(done.decisions, done.seconds) >= 1
                state = "has finished" if finished else "has spent that budget already"
                message = (
                    f"{quoted_path(folder.path)} {state}, so it would never train with this "
                    f"{changed[0]}. Raise the budget above its {done.decisions:,} decisions or "
                    f"{done.seconds:.0f} seconds, or start a new run."
                )
                raise SettingError(message, tuple(changed[0].split(".", 1)))


def check_kept(config: Config, before: Config) -> None:
    """Refuse what a resumed run cannot change. Code may move."""
    kept = {
        "rules_mix" if config.rules_mix else "rules": lambda c: c.training_rules.keys(),
        "network": lambda c: c.network.with_code(config.network.custom),
        "algorithm": lambda c: c.algorithm.rpartition(":")[2],
        "start_from": lambda c: c.start_from,
    }
    for key, of in kept.items():
        if of(config) != of(before):
            message = f"A resumed run keeps its {key}. Start a new run to change that."
            raise SettingError(message, (key,))
    if bool(config.budget.cpu_seconds) != bool(before.budget.cpu_seconds):
        own = "cpu_seconds" if before.budget.cpu_seconds else "seconds or decisions"
        raise SettingError(f"A resumed run keeps its clock. Give its budget in {own}.", ("budget",))


def differences(config: Config, other: Config, but: Sequence[str] = ()) -> list[str]:
    """The keys in which two configs differ, apart from where their code lies."""

    def flat(one: Config) -> dict[str, Any]:
        code = {key: PureWindowsPath(name).name for key, name in one.code().items()}
        return flattened(own_section(one)[2].model_dump(mode="json", exclude=set(but))) | code

    ours, theirs = flat(config), flat(other)
    return [key for key in ours | theirs if ours.get(key) != theirs.get(key)]


def _checkpoint(folder: RunFolder) -> Checkpoint | None:
    if not (exists(folder.checkpoint) or exists(folder.model)):
        return None
    try:
        return read_checkpoint(folder.checkpoint)
    except CasinoError as error:
        raise CasinoError(
            f"{error} Or train on from the model: a new run with --set start_from=FOLDER."
        ) from None
