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


class _Call(Generic[T]):
    """A call that one thread runs, and another waits for."""

    def __init__(self, work: Callable[[], T]) -> None:
        self._work = work
        self._outcome: tuple[Any, BaseException | None] = (None, None)
        self._has_ended = threading.Event()

    def run(self) -> None:
        try:
            self._outcome = self._work(), None
        except BaseException as error:
            self._outcome = None, error
        self._has_ended.set()

    def result(self) -> T:
        """Wait for the call, and return or raise what it did."""
        self._has_ended.wait()
        value: T
        value, error = self._outcome
        if error:
            raise error
        return value


class Task(_Call[T]):
    """A call that runs in its own thread. Leaving its `with` block waits for it."""

    def __init__(self, work: Callable[[], T]) -> None:
        super().__init__(work)
        self._thread = threading.Thread(target=self.run, daemon=True)
        self._thread.start()

    def __enter__(self) -> "Task[T]":
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.join()


def read_ahead(blocks: Iterable[T]) -> Iterator[T]:
    """Yield `blocks`, which another thread produces a few steps ahead."""
    ready: SimpleQueue[T | None] = SimpleQueue()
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
    """Yield what `work` makes of each item. Two threads work on the next few, so each should be about a megabyte."""
    inbox: SimpleQueue[_Call[R] | None] = SimpleQueue()
    waiting: deque[_Call[R]] = deque()

    def serve() -> None:
        while call := inbox.get():
            call.run()

    with Task(serve), Task(serve):
        try:
            for item in items:
                waiting.append(_Call(partial(work, item)))
                inbox.put(waiting[-1])
                if len(waiting) > _AHEAD:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            inbox.put(None)
            inbox.put(None)
