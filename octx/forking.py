"""Share work that holds the interpreter lock with a second process, where the caller allows one.

The process is a fork, so it has the jobs and their inputs already, and only results are pickled. `multiprocessing`
would do, but importing it takes a fifth as long as validating 5,000 pages.
"""

import os
import sys
from _thread import allocate_lock
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import partial
from typing import Any, NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_is_allowed = ContextVar("is_allowed", default=False)
# A share of pages takes a few milliseconds, so neither process waits long for the other at the end.
_LEAST_SHARE = 64
# A job is named by one byte, and there may be a few besides the shares.
_MOST_SHARES = 250
# For fewer pages, a second process costs more than it saves.
_MANY_PAGES = 300
_WAIT_MILLISECONDS = 100
_SIGKILL = 9


@contextmanager
def second_process() -> Iterator[None]:
    """Let the calls that this thread makes in the block fork helpers, at most two at a time, for a large Package.

    It has an effect only on Linux, with two cores or more, and unless `OCTX_ONE_PROCESS` is set. Do not use it while
    other threads of yours are at work: a fork inherits the locks that they hold.
    """
    has_second_core = sys.platform == "linux" and len(os.sched_getaffinity(0)) > 1
    token = _is_allowed.set(has_second_core and not os.environ.get("OCTX_ONE_PROCESS"))
    try:
        yield
    finally:
        _is_allowed.reset(token)


def is_allowed() -> bool:
    """Whether this thread may fork a helper."""
    return _is_allowed.get()


class SharedJobs:
    """Jobs that either of two processes may do, so whatever a job changes in memory may be lost.

    Without a helper, each job is done when its result is asked for. Ask for a result only once.

    Args:
        while_waiting: Called now and then while we wait for the helper.
    """

    def __init__(self, while_waiting: Callable[[], None] = lambda: None) -> None:
        self._while_waiting = while_waiting
        self._jobs: list[Callable[[], Any]] = []
        self._results: dict[int, Any] | None = None
        self._helper = 0

    def add(self, job: Callable[[], R]) -> Callable[[], R]:
        """Add a job. The function that is returned gives its result, or raises what a job raised."""
        self._jobs.append(job)
        return partial(self._result, len(self._jobs) - 1)

    def add_shares(
        self, work: Callable[[Sequence[T]], R], items: Sequence[T], least: int = _LEAST_SHARE
    ) -> Iterator[R]:
        """Add a job for each share of `least` items or more. The iterator gives their results in order."""
        size = max(least, len(items) // _MOST_SHARES + 1)
        results = [self.add(partial(work, items[start : start + size])) for start in range(0, len(items), size)]
        return (result() for result in results)

    @contextmanager
    def running(self, *, is_large: bool) -> Iterator[None]:
        """Start a helper, if that is allowed and the work is large. It does not outlive the block.

        The caller can do something else meanwhile. When it first asks for a result, it does the jobs that are left.
        """
        with ExitStack() as cleanup:
            if is_large and is_allowed():
                with suppress(OSError):  # the system has no process to spare
                    self._fork(cleanup)
            yield

    def _result(self, number: int) -> Any:
        if not self._helper:
            return self._jobs[number]()
        if self._results is None:
            self._results = self._do_unclaimed() | self._receive()
        return self._results.pop(number)

    def _fork(self, cleanup: ExitStack) -> None:
        # A process claims a job by reading its number from one pipe.
        reading, writing = os.pipe()
        self._claims = cleanup.enter_context(open(reading, "rb", buffering=0))  # noqa: SIM115
        with open(writing, "wb") as numbers:
            numbers.write(bytes(range(len(self._jobs))))
        reading, writing = os.pipe()
        self._answer = cleanup.enter_context(open(reading, "rb"))  # noqa: SIM115
        try:
            self._helper = os.fork()
            if not self._helper:
                self._help(writing)
            cleanup.callback(self._stop_helper)
        finally:
            os.close(writing)

    def _do_unclaimed(self) -> dict[int, Any]:
        results = {}
        while claim := self._claims.read(1):
            results[claim[0]] = self._jobs[claim[0]]()
        return results

    def _help(self, pipe: int) -> NoReturn:
        """The whole life of the helper. It must never return into the caller's code, nor run its exit handlers."""
        try:
            import pickle

            # If the parent is killed, the answer then fails, and does not wait for ever for a reader.
            self._answer.close()
            try:
                outcome = pickle.dumps(self._do_unclaimed())
            except BaseException as error:
                self._claims.read()  # the remaining jobs are of no use now
                outcome = pickle.dumps(error)
            with open(pipe, "wb") as answer:
                answer.write(outcome)
        finally:
            os._exit(0)

    def _receive(self) -> dict[int, Any]:
        import pickle
        import select

        poll = select.poll()
        poll.register(self._answer)
        while not poll.poll(_WAIT_MILLISECONDS):
            self._while_waiting()
        try:
            # The helper has ended, and given up its memory, before its results take ours.
            outcome: dict[int, Any] | BaseException = pickle.loads(self._answer.read())
        except (EOFError, pickle.UnpicklingError):
            raise ChildProcessError("the helper process was killed, perhaps for lack of memory") from None
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome

    def _stop_helper(self) -> None:
        # The helper is gone already if the program ignores SIGCHLD.
        with suppress(ProcessLookupError, ChildProcessError):
            os.kill(self._helper, _SIGKILL)
            os.waitpid(self._helper, 0)


@contextmanager
def beside(job: Callable[[], R], while_waiting: Callable[[], None]) -> Iterator[Callable[[], R]]:
    """Do a job during the block, in a helper if that is allowed, else in a thread. Yields what gives its result."""
    if is_allowed():
        jobs = SharedJobs(while_waiting)
        result = jobs.add(job)
        with jobs.running(is_large=True):
            yield result
    else:
        from octx.background import Task

        with Task(job) as task:
            yield task.result


def is_worth_a_helper(pages: int) -> bool:
    """Whether a helper is allowed, and would pay for so many pages."""
    return pages > _MANY_PAGES and is_allowed()


def in_shares(work: Callable[[Sequence[T]], R], pages: Sequence[T]) -> list[R]:
    """What `work` gives for each share of `pages`, in order. As with `SharedJobs`, it may run in a helper."""
    jobs = SharedJobs()
    results = jobs.add_shares(work, pages)
    with jobs.running(is_large=is_worth_a_helper(len(pages))):
        return list(results)


class Relay:
    """Passes counts on to `report`, but only in this process. A helper's counts come with the next of our own."""

    def __init__(self, report: Callable[[int], None]) -> None:
        import mmap

        self._report, self._process, self._lock = report, os.getpid(), allocate_lock()
        # Each helper adds to a total of its own, which its process ID picks.
        self._totals = memoryview(mmap.mmap(-1, 512)).cast("Q")
        self._passed_on = 0

    def __call__(self, count: int) -> None:
        if os.getpid() != self._process:
            self._totals[os.getpid() % len(self._totals)] += count
            return
        with self._lock:
            news = sum(self._totals) - self._passed_on
            self._passed_on += news
        if count + news:
            self._report(count + news)
