"""Read the attachments extension."""

from octx.format.extensions import ATTACHMENT_INDEX
from octx.format.strict_json import Record
from octx.package import OctxPackage


def extract(package: OctxPackage) -> list[Record]:
    """The entries of the attachment index. `package.open_payload(entry["path"])` reads a file."""
    return list(package.iter_jsonl(ATTACHMENT_INDEX)) if ATTACHMENT_INDEX in package.files else []
