"""Run hashing, inflating and Arrow beside the parser: all three release the interpreter lock.

`concurrent.futures` would do, but importing it takes as long as validating a small Package.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")
_AHEAD = 4
_AT_ONCE = 3


class Task(Generic[T]):
    """A call that runs in its own thread. Leaving its `with` block waits for it."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._outcome: tuple[Any, BaseException | None] = (None, None)
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)
        self._thread.start()

    def _run(self, work: Callable[[], T]) -> None:
        try:
            self._outcome = work(), None
        except BaseException as error:
            self._outcome = None, error

    def result(self) -> T:
        """Wait for the call, and return or raise what it did."""
        self._thread.join()
        value: T
        value, error = self._outcome
        if error:
            raise error
        return value

    def __enter__(self) -> "Task[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.join()


def read_ahead(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `blocks`, which another thread produces a few steps ahead."""
    ready: SimpleQueue[bytes | None] = SimpleQueue()
    room, abandoned = threading.Semaphore(_AHEAD), threading.Event()

    def produce() -> None:
        try:
            for block in blocks:
                ready.put(block)
                room.acquire()
                if abandoned.is_set():
                    return
        finally:
            ready.put(None)

    producer = Task(produce)
    try:
        while (block := ready.get()) is not None:
            room.release()
            yield block
        producer.result()
    finally:
        abandoned.set()
        room.release()


def in_order(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield what `work` makes of each item. Threads work on the next few meanwhile, so each should be a megabyte."""
    running: deque[Task[R]] = deque()
    for item in items:
        running.append(Task(partial(work, item)))
        if len(running) >= _AT_ONCE:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
