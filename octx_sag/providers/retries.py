"""A few quick retries, for calls that are safe to repeat. Rate limits are waited out in `Endpoint.send`."""

import random
import time
from collections.abc import Callable

from octx_sag.providers.endpoint import Outcome

ATTEMPTS = 3
_FIRST_PAUSE_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30


def with_retries(send: Callable[[], Outcome], is_final: Callable[[Outcome], bool] = lambda _: False) -> Outcome:
    """Call `send` until its outcome is final or not transient, at most `ATTEMPTS` times, and return the last one."""
    for attempt in range(ATTEMPTS - 1):
        outcome = send()
        if is_final(outcome) or not outcome.transient:
            return outcome
        # The jitter keeps concurrent callers from coming back together.
        pause = outcome.retry_after or _FIRST_PAUSE_SECONDS * 2**attempt * random.uniform(0.5, 1)
        time.sleep(min(pause, _LONGEST_PAUSE_SECONDS))
    return send()
