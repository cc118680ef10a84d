"""Remember work that cannot keep a receipt in its own transaction, such as an install or a call to a model."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

_T = TypeVar("_T")
_KEPT = 1000


class Runs:
    """The last runs of this server, each under a key that its caller chose."""

    def __init__(self) -> None:
        self._runs: dict[str, Future[Any]] = {}
        self._lock = threading.Lock()

    def once(self, key: str, work: Callable[[], _T]) -> _T:
        """Do `work`, unless it is running or has succeeded under `key`: then give that run's result."""
        run: Future[_T] = Future()
        with self._lock:
            first: Future[_T] | None = self._runs.get(key)
            if first is None or (first.done() and first.exception()):
                self._runs[key] = first = run
            if len(self._runs) > _KEPT:
                del self._runs[next(iter(self._runs))]
        if first is run:
            try:
                run.set_result(work())
            except Exception as error:  # Raised again below, for each caller that waits.
                run.set_exception(error)
        return first.result()

    def is_running(self, prefix: str) -> bool:
        """Whether any run whose key starts so has yet to end."""
        with self._lock:
            return any(key.startswith(prefix) and not run.done() for key, run in self._runs.items())

    def find(self, key: str) -> Future[Any] | None:
        """The newest run under `key`."""
        return self._runs.get(key)
