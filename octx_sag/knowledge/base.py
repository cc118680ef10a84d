"""What every contract shares: the base model, field types, digests, and errors that give the JSON path."""

import hashlib
import json
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from typing import Annotated, Any, NamedTuple, Self, TypeVar

import jiter
import rfc8785
from pydantic import BaseModel, BeforeValidator, ConfigDict, Strict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from octx_sag.errors import Refused

_H = TypeVar("_H", bound=Hashable)
_SHOWN_PROBLEMS = 20


class Problem(NamedTuple):
    """A broken rule, and where: `path` holds the keys and indexes that lead to the value."""

    path: tuple[str | int, ...]
    message: str

    def under(self, *parents: str | int) -> "Problem":
        """The same problem, seen from further out."""
        return Problem((*parents, *self.path), self.message)

    @property
    def json_path(self) -> str:
        """Such as `$.bundles[0].title`."""
        steps = (
            f".{step}" if isinstance(step, str) and step.isidentifier() else f"[{json.dumps(step)}]"
            for step in self.path
        )
        return "$" + "".join(steps)

    def __str__(self) -> str:
        return f"{self.json_path}: {self.message}"


class Invalid(Refused):
    """Data breaks its contract. `problems` lists every place, and `path` names the file if there is one."""

    code = "OCTX_SAG_INVALID"

    def __init__(self, problems: Iterable[Problem], source: str | None = None) -> None:
        self.problems = list(problems)
        lines = [str(problem) for problem in self.problems[:_SHOWN_PROBLEMS]]
        if hidden := len(self.problems) - len(lines):
            lines.append(f"and {hidden} more")
        super().__init__("\n".join(f"{source}: {line}" if source else line for line in lines), path=source)

    def to_dict(self) -> dict[str, Any]:
        """The `error` object, with `problems` as `{path, message}`."""
        problems = [{"path": each.json_path, "message": each.message} for each in self.problems[:_SHOWN_PROBLEMS]]
        return super().to_dict() | {"problems": problems}


class _BrokenRules(ValueError):
    def __init__(self, problems: list[Problem]) -> None:
        super().__init__("; ".join(map(str, problems)))
        self.problems = problems


def enforce(problems: Iterable[Problem]) -> None:
    """In a model validator, fail with each of `problems` at its own path."""
    if found := list(problems):
        raise _BrokenRules(found)


class Model(BaseModel):
    """An immutable value that refuses unknown fields and dumps to JSON."""

    # A command uses few of the models, so each is built on first use.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, serialize_by_alias=True)

    @classmethod
    def parse(cls, data: object, source: str | None = None) -> Self:
        """Check decoded JSON that came from outside.

        Raises:
            Invalid: With the JSON path of each problem, and `source` as the file's name.
        """
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise Invalid((p for detail in error.errors() for p in problems_in(detail, data)), source) from None

    def to_dict(self) -> dict[str, Any]:
        """The value as JSON data."""
        return self.model_dump(mode="json")


def problems_in(detail: ErrorDetails, data: object) -> Iterator[Problem]:
    """What one of pydantic's errors says of `data`, at the paths that its author wrote."""
    path = _path_in(data, detail["loc"])
    cause = detail.get("ctx", {}).get("error")
    if isinstance(cause, _BrokenRules):
        yield from (problem.under(*path) for problem in cause.problems)
    elif detail["type"] in ("model_type", "model_attributes_type"):
        yield Problem(path, "Input should be an object")
    elif detail["type"].startswith("union_tag"):
        expected = detail["ctx"].get("expected_tags")
        key = detail["ctx"]["discriminator"].strip("'")
        yield Problem((*path, key), f"Input should be one of {expected}" if expected else "Field required")
    else:
        yield Problem(path, detail["msg"].removeprefix("Value error, "))


def _path_in(data: Any, location: tuple[str | int, ...]) -> tuple[str | int, ...]:
    """Drop the steps that pydantic adds for the chosen branch of a tagged union."""
    path = []
    tagged = None
    for step in location:
        if isinstance(data, dict) and data is not tagged and step in (data.get("type"), data.get("selector_type")):
            tagged = data
            continue
        path.append(step)
        try:
            data = data[step]
        except (LookupError, TypeError):
            data = None
    return tuple(path)


def trimmed(longest: int, shortest: int = 1) -> StringConstraints:
    """For `Annotated[str, ...]`: text that is trimmed, then measured."""
    return StringConstraints(strip_whitespace=True, min_length=shortest, max_length=longest)


def token(longest: int) -> StringConstraints:
    """For `Annotated[str, ...]`: an opaque name of letters, digits and `._:-`."""
    return StringConstraints(min_length=1, max_length=longest, pattern="^[A-Za-z0-9._:-]+$")


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# Goes last in `Annotated[int, Field(...), ...]`. As in JSON Schema, 2.0 is an integer, and "2" and true are not.
WHOLE = BeforeValidator(_whole)
Integer = Annotated[int, Strict()]
Token = Annotated[str, token(160)]


def decode_text(data: bytes, source: str | None = None) -> str:
    """The text of a UTF-8 file, without its byte order mark.

    Raises:
        Refused: It is in another encoding.
    """
    try:
        return data.decode("utf-8-sig")
    except UnicodeError:
        message = f"{source or 'The input'} is not UTF-8 text; save it as UTF-8"
        raise Refused(message, code=Invalid.code, path=source) from None


def load_json(data: bytes, source: str | None = None) -> Any:
    """Decode a UTF-8 JSON file, with or without a byte order mark.

    Raises:
        Refused: It is not that, or it repeats a key.
    """
    text = decode_text(data, source)
    try:
        return jiter.from_json(text.encode(), allow_inf_nan=False, catch_duplicate_keys=True)
    except ValueError as error:
        cause = "remove the Markdown code fence around it" if text.lstrip().startswith("```") else error
        raise Refused(f"{source or 'The input'} is not valid JSON: {cause}", code=Invalid.code, path=source) from None


def json_digest(data: Any) -> str:
    """`sha256:` and the hash of the RFC 8785 form of JSON data."""
    return "sha256:" + hashlib.sha256(rfc8785.dumps(data)).hexdigest()


def folded(name: str) -> str:
    """The form in which names that differ only in case, width or spacing are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def repeats(values: Iterable[_H]) -> Iterator[tuple[int, _H]]:
    """Each value that came before, with its index."""
    seen: set[_H] = set()
    for index, value in enumerate(values):
        if value in seen:
            yield index, value
        seen.add(value)


def first_repeat(values: Iterable[Hashable]) -> int | None:
    """The index of the first value that came before, if any did."""
    return next((index for index, _ in repeats(values)), None)
