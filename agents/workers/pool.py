"""Shares jobs out among workers, here or on a Ray cluster, and repeats those of one that died.

A worker is a process that runs `serve(link)` of some module, which calls `serve_jobs`.
"""

import itertools
import pickle
import queue
import traceback
from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from casino_env import CasinoError

from .hosting.processes import Child, Inbox, Link

ATTEMPTS = 3
MAX_WORKERS = 1024

Job = TypeVar("Job", bound=Hashable)


class Crew(Protocol):
    """Workers in numbered slots. A slot is used once, and has one question open at a time."""

    capacity: int  # it may change
    error: type[CasinoError]  # for what its workers cannot do

    def hire(self, slot: int, first: bytes) -> None: ...

    def send(self, slot: int, message: bytes) -> None: ...

    def receive(self) -> tuple[int, bytes | None] | None:
        """An answer, which is None for a death. Or nothing, within about a second."""

    def where(self, slot: int) -> str:
        """The words to put before a worker's error."""

    def dismiss(self, slot: int) -> str:
        """Returns what is known of its end, as in "with status 9"."""

    def close(self) -> None: ...


class LocalCrew:
    error = CasinoError

    def __init__(self, module: str, capacity: int) -> None:
        self._module, self.capacity = module, capacity
        self._inbox: Inbox = queue.SimpleQueue()
        self._children: dict[int, Child] = {}
        self._slots: dict[Child, int] = {}

    def hire(self, slot: int, first: bytes) -> None:
        self._children[slot] = child = Child(self._module, self._inbox, leader=True, relayed=True)
        self._slots[child] = slot
        self.send(slot, first)

    def send(self, slot: int, message: bytes) -> None:
        self._children[slot].send_pickled(message)

    def receive(self) -> tuple[int, bytes | None] | None:
        with suppress(queue.Empty):
            child, message = self._inbox.get(timeout=0.5)  # or Windows would ignore Ctrl-C
            return self._slots[child], message
        return None

    def where(self, slot: int) -> str:
        return ""

    def dismiss(self, slot: int) -> str:
        return f"with status {self._children.pop(slot).stop()}"

    def close(self) -> None:
        for child in self._children.values():
            child.dismiss()
        for child in self._children.values():
            child.stop()


class Answer(NamedTuple, Generic[Job]):
    """A job's result, error or `Deaths`; or, until it is `done`, a question for `Pool.reply`."""

    job: Job
    content: Any
    done: bool = True
    where: str = ""


class Deaths(NamedTuple):
    """A job was given up, after `ATTEMPTS` workers had died on it."""

    last: str


class Pool(Generic[Job]):
    """A job is drawn only when there is room for it, and goes to a worker only once that is ready.

    So none waits behind a busy node. A job is in one place at a time, so none is answered twice.
    """

    def __init__(self, crew: Crew, setup: object, jobs: Iterable[Job], most: int | None) -> None:
        self._crew, self._setup, self._most = crew, pickle.dumps(setup), most or MAX_WORKERS
        self._jobs, self._waiting = iter(jobs), deque[Job]()
        self._slots = itertools.count()
        self._starting: dict[int, int] = {}  # with the deaths of those that each replaces
        self._working: dict[int, Job] = {}
        self._deaths = Counter[Job]()
        self._stopped = False
        self._fill()

    def __iter__(self) -> Iterator[Answer[Job] | None]:
        """None comes at least once a second."""
        while self._working or self._waiting or self._draw():
            self._fill()
            event = self._crew.receive()
            yield event and self._take(*event)

    def reply(self, job: Job, message: object) -> None:
        self._crew.send(self._slot_of(job), pickle.dumps(message))

    def stop(self, keep: Iterable[Job]) -> None:
        """Begin no more jobs, and end at once all but those to `keep`."""
        self._stopped, self._jobs = True, iter(())
        self._waiting.clear()
        for slot in map(self._slot_of, set(self._working.values()) - set(keep)):
            del self._working[slot]
            self._crew.dismiss(slot)

    def _slot_of(self, job: Job) -> int:
        return next(slot for slot, other in self._working.items() if other == job)

    def _draw(self) -> bool:
        self._waiting += (drawn := list(itertools.islice(self._jobs, 1)))
        return bool(drawn)

    def _fill(self) -> None:
        while len(self._starting) + len(self._working) < min(self._crew.capacity, self._most):
            if len(self._waiting) <= len(self._starting) and not self._draw():
                return
            self._hire(0)

    def _hire(self, deaths: int) -> None:
        self._starting[slot := next(self._slots)] = deaths
        self._crew.hire(slot, self._setup)

    def _take(self, slot: int, message: bytes | None) -> Answer[Job] | None:
        if slot not in self._starting and slot not in self._working:
            return None
        if message is None:
            return self._bury(slot)
        (done, content), where, answer = pickle.loads(message), self._crew.where(slot), None
        if slot in self._working:
            answer = Answer(self._working[slot], content, done, where)
        elif isinstance(content, CasinoError | OSError):
            raise self._crew.error(f"{where}{content}")
        elif content:
            raise content
        if done:
            self._assign(slot)
        return answer

    def _assign(self, slot: int) -> None:
        """No worker is kept idle: it would hold a CPU, and could die unnoticed."""
        self._starting.pop(slot, None)
        self._working.pop(slot, None)
        if self._waiting or self._draw():
            self._working[slot] = job = self._waiting.popleft()
            self._crew.send(slot, pickle.dumps(job))
        else:
            self._crew.dismiss(slot)

    def _bury(self, slot: int) -> Answer[Job] | None:
        last = self._crew.dismiss(slot)
        if slot in self._starting:
            if (deaths := self._starting.pop(slot) + 1) == ATTEMPTS:
                raise self._crew.error(
                    f"A worker died {ATTEMPTS} times while starting, last {last}. If memory ran "
                    "out, use fewer --workers."
                )
            self._hire(deaths)
            return None
        self._deaths[job := self._working.pop(slot)] += 1
        if self._deaths[job] == ATTEMPTS:
            return Answer(job, Deaths(last))
        if not self._stopped:
            self._waiting.appendleft(job)
        return None


def serve_jobs(
    link: Link, begin: Callable[[Any], AbstractContextManager[Callable[[Any], object]]]
) -> None:
    """A worker. `begin` takes the pool's setup, and gives the function that does a job."""
    with ExitStack() as held:
        do = _attempt(lambda setup: held.enter_context(begin(setup)), link.receive())
        link.send((True, do if isinstance(do, Exception) else None))
        while True:
            link.send((True, _attempt(do, link.receive())))


def ask(link: Link, question: object) -> Any:
    """In a worker, in the middle of a job: what the pool's client replies."""
    link.send((False, question))
    return link.receive()


def _attempt(call: Callable[[Any], Any], argument: object) -> Any:
    """What a call returns, or its error in a form that can be sent to another process."""
    try:
        return call(argument)
    except CasinoError as error:
        return CasinoError(str(error))
    except OSError as error:
        return error
    except Exception:
        return RuntimeError(f"A worker failed:\n{traceback.format_exc()}")
