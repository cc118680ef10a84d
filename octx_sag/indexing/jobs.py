"""Run model calls side by side, and save what they give as they go, so that a kill loses about a second."""

import itertools
import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_SAVE_SECONDS = 1
_REPORT_SECONDS = 5
_log = logging.getLogger(__name__)


def run_jobs(
    jobs: Iterable[Job], work: Callable[[Job], Result], save: Callable[[list[Result]], None], concurrency: int
) -> None:
    """Call `work` in threads, and `save` in this one. After an exception no job starts, and the rest are saved."""
    queue = iter(jobs)
    running: set[Future[Result]] = set()
    unsaved: list[Result] = []
    failure: BaseException | None = None
    saved_at = time.monotonic()
    pool = ThreadPoolExecutor(concurrency)
    try:
        while True:
            if not failure:
                running |= {pool.submit(work, job) for job in itertools.islice(queue, concurrency - len(running))}
            done, running = wait(running, _SAVE_SECONDS, FIRST_COMPLETED)
            failure = failure or next(filter(None, (job.exception() for job in done)), None)
            unsaved += [job.result() for job in done if not job.exception()]
            finished = not done and not running
            if unsaved and (finished or time.monotonic() - saved_at >= _SAVE_SECONDS):
                save(unsaved)
                unsaved, saved_at = [], time.monotonic()
            if finished:
                break
    finally:
        pool.shutdown(wait=False)
    if failure:
        raise failure


class Progress:
    """Logs how far a long task is, every few seconds."""

    def __init__(self, verb: str, total: int, unit: str = "chunks") -> None:
        self.done, self._unit = 0, unit
        self._verb, self._total, self._reported_at = verb, total, time.monotonic()

    def advance(self, count: int) -> None:
        """Count some more as done."""
        self.done += count
        if time.monotonic() - self._reported_at >= _REPORT_SECONDS:
            self._reported_at = time.monotonic()
            _log.info("%s %s of %s %s.", self._verb, f"{self.done:,}", f"{self._total:,}", self._unit)
