"""The time as the store records it."""

from datetime import UTC, datetime


def now() -> str:
    """The present instant, in UTC."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
