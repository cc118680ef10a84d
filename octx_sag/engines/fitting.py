"""What zleap-sag's columns can hold, and an account of each value that had to give way. Pure."""

import unicodedata
from collections import defaultdict
from datetime import UTC, datetime

from octx_sag.errors import Refused

# SQLite would take more, but the engine's own readers and a later move to a server would not.
CHARACTERS = {
    "article.title": 500,
    "source_chunk.heading": 500,
    "source_event.title": 255,
    "source_event.category": 50,
    "entity.type": 50,
    "entity.name": 500,
    "entity.normalized_name": 500,
}
_MYSQL_BYTES = {
    "entity.description": 2**16 - 1,
    "event_entity.description": 2**16 - 1,
    "source_event.summary": 2**24 - 1,
}
_MAX_WEIGHT = 9.99
_SHOWN = 10


class Fitter:
    """Gives each value in a form that its column takes, and remembers where that was not the value itself.

    Attributes:
        misfits: Losses that a person must agree to, one for each value.
    """

    def __init__(self, *, is_mysql: bool = False) -> None:
        self.misfits: list[str] = []
        self._is_mysql = is_mysql
        self._adjusted: dict[str, list[str]] = defaultdict(list)
        self._namesakes: dict[tuple[str, str], str] = {}

    def adjust(self, what: str, where: str) -> None:
        """Remember a change that is worth a note, and too small to ask about."""
        self._adjusted[what].append(where)

    def settle(self, *, fit: bool) -> list[str]:
        """The notes on all that was changed.

        Raises:
            Refused: There are misfits, and `fit` is false.
        """
        if self.misfits and not fit:
            more = [f"and {len(self.misfits) - _SHOWN:,} more"] if len(self.misfits) > _SHOWN else []
            lines = "".join(f"  {line}\n" for line in [*self.misfits[:_SHOWN], *more])
            raise Refused(
                f"Nothing was written, since the engine cannot hold this Package as it is:\n{lines}"
                "Add --fit to make those changes in the engine's rows. The Package itself is kept whole.",
                code="OCTX_SAG_ENGINE_MISFIT",
            )
        notes = [f"{what}: {len(places):,} in all, first {places[0]}." for what, places in self._adjusted.items()]
        return [*(f"Fitted {misfit}." for misfit in self.misfits), *notes]

    def text(self, where: str, column: str, value: object) -> str:
        """A text for `column`. A field that the format does not define may hold anything, and then counts as empty."""
        if not isinstance(value, str):
            if value is not None:
                self.adjust(f"A {column.partition('.')[2]} that is not text is left out", where)
            return ""
        if "\0" in value:
            self.misfits.append(f"{where}: {column} cannot hold U+0000 (replace it with U+FFFD)")
            value = value.replace("\0", "\ufffd")
        if (most := CHARACTERS.get(column)) and len(value) > most:
            self.misfits.append(f"{where}: {column} holds {most} characters, not {len(value):,} (cut it)")
            value = value[:most]
        if self._is_mysql and (most := _MYSQL_BYTES.get(column)) and len(encoded := value.encode()) > most:
            self.misfits.append(f"{where}: {column} holds {most:,} bytes, not {len(encoded):,} (cut it)")
            value = encoded[:most].decode(errors="ignore")
        return value

    def content(self, where: str, column: str, value: str) -> str:
        """A text that searches return. One blank hit makes the engine fail the whole search."""
        if value.isspace():
            self.misfits.append(f"{where}: {column} cannot be blank (store a dash)")
            return "-"
        return self.text(where, column, value)

    def keywords(self, where: str, value: object) -> list[str] | None:
        """An event's keywords."""
        if isinstance(value, list) and all(isinstance(word, str) for word in value):
            return [self.text(where, "source_event.keywords", word) for word in value]
        if value is not None:
            self.adjust("Keywords that are not a list of texts are left out", where)
        return None

    def time(self, where: str, value: object) -> datetime | None:
        """A time in UTC with no zone, as the engine stores it."""
        if value in (None, ""):
            return None
        try:
            moment = datetime.fromisoformat(str(value))
            return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
        except (ValueError, OverflowError):
            self.adjust("A time that is not in ISO 8601 is left out", where)
            return None

    def weight(self, where: str, value: float) -> float:
        """A relation's weight."""
        if not 0 <= value <= _MAX_WEIGHT:
            self.misfits.append(f"{where}: event_entity.weight holds 0 to {_MAX_WEIGHT}, not {value} (use the nearest)")
            return 0.0 if value < 0 else _MAX_WEIGHT
        if round(value, 2) != value:
            self.adjust("A weight is rounded to two decimals", where)
        return round(float(value), 2)

    def normalized_name(self, where: str, kind: str, name: str) -> str:
        """The engine's key for an entity, which is unique within its type. Namesakes stay separate entities."""
        key = self.text(where, "entity.normalized_name", name.strip().lower())
        first = self._namesakes.setdefault((self._collated(kind), self._collated(key)), where)
        if first == where:
            return key
        self.misfits.append(f"{where}: {first} is also the {kind} {name!r} (keep both, under different keys)")
        return f"{key[: CHARACTERS['entity.normalized_name'] - len(where) - 1]} {where}"

    def _collated(self, text: str) -> str:
        if not self._is_mysql:
            return text
        # MySQL's default collations ignore case, accents and trailing spaces.
        letters = unicodedata.normalize("NFKD", text.casefold().rstrip())
        return "".join(letter for letter in letters if not unicodedata.combining(letter))
