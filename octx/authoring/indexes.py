"""Read and check the index of a published extension."""

from octx.authoring.workspace import Workspace
from octx.errors import OctxUsageError
from octx.format import schemas
from octx.format.strict_json import Record


def read_index(workspace: Workspace, path: str, schema: str) -> list[Record]:
    """The entries of an index in the workspace; none if it is absent."""
    entries = list(workspace.records(path))
    for entry in entries:
        check_record(schema, entry, path)
    return entries


def check_record(schema: str, value: object, subject: str) -> None:
    """Raise `OctxUsageError`, naming `subject`, unless the value fits the schema."""
    problem = next(iter(schemas.problems(schema, value)), None)
    if problem:
        raise OctxUsageError(f"{subject}: {problem[1]}")
