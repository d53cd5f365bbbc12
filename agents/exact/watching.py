"""Views that tell when their history is read. In all else they are the views that they wrap."""

from collections.abc import Callable
from typing import Any

from casino_env import View, Views
from casino_env.core.states import Records


class WatchedView(View):
    def __init__(self, view: View, notice: Callable[[], None]) -> None:
        self._rules, self._games, self._plain, self._notice = view.rules, view._games, view, notice

    @property
    def _logs(self) -> Records:  # type: ignore[override]
        self._notice()
        return self._plain._logs

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self.rules, self._games, self._logs)


class WatchedViews(Views):
    def __init__(self, views: Views, notice: Callable[[], None]) -> None:
        self.rules, self._states, self._source = views.rules, views._states, views._source
        self._plain, self._notice = views, notice

    @property
    def _logs(self) -> Records:  # type: ignore[override]
        self._notice()
        return self._plain._logs

    def __getitem__(self, index: Any) -> Any:
        chosen = self._plain[index]
        return (WatchedView if isinstance(chosen, View) else WatchedViews)(chosen, self._notice)

    def __reduce__(self) -> tuple[Any, ...]:
        return Views, (self.rules, self._states, self._logs)
