"""Run hashing, inflating and Arrow beside the parser: all three release the interpreter lock.

`concurrent.futures` would do, but importing it takes as long as validating a small Package.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from queue import SimpleQueue
from typing import Any, Generic, TypeVar

T = TypeVar("T")
_AHEAD = 4
_BATCH_BYTES = 2**22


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


def in_pairs(work: Callable[[bytes], T], blocks: Iterable[bytes]) -> Iterator[tuple[bytes, T]]:
    """Yield each block with what `work` makes of it. Two threads share the work, a few megabytes at a time."""
    batch: list[bytes] = []
    size = 0
    for block in blocks:
        batch.append(block)
        if (size := size + len(block)) >= _BATCH_BYTES:
            with Task[list[T]](partial(list, map(work, batch[: len(batch) // 2]))) as first_half:
                second_half = list(map(work, batch[len(batch) // 2 :]))
            yield from zip(batch, first_half.result() + second_half, strict=True)
            batch, size = [], 0
    yield from zip(batch, map(work, batch), strict=True)
