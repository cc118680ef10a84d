"""Reads a Package that an implementation created, without that implementation's help."""

import hashlib
import json
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import rfc8785
import yaml

from .implementation import WrongAnswer

ID = "[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}"
MANIFEST_FORMS = {
    "manifest format": "octx",
    "manifest format_version": r"0\.1",
    "manifest asset.id": ID,
    "manifest asset.name": ".+",
    "manifest release.created_at": r"[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?Z",
}
PAGE = re.compile(r"\ufeff?---\r?\n(?P<header>.*?)^---\r?$[\r\n]*(?P<body>.*)", re.DOTALL | re.MULTILINE)


def read_facts(output: Path) -> dict[str, Any]:
    """What a step may ask about the Package, by the names that `conformance/README.md` lists.

    Raises:
        WrongAnswer: The output is not a valid Package, as far as the cases for `create` can make it invalid.
    """
    try:
        files = _files(output)
        manifest = json.loads(files.pop("manifest.json"))
        hashes = {path: hashlib.sha256(data).hexdigest() for path, data in files.items()}
        _check_integrity(manifest, hashes)
        facts = {"paths": sorted(files), **dict(_flat("manifest ", manifest))}
        _check_forms(facts, MANIFEST_FORMS)
        for path, data in files.items():
            facts[f"sha256 {path}"] = hashes[path]
            if path.startswith("knowledge/") and PurePosixPath(path).name not in ("index.md", "log.md"):
                facts |= _document_facts(path, data.decode())
    except (
        OSError,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        zipfile.BadZipFile,
        zlib.error,
        yaml.YAMLError,
    ) as error:
        raise WrongAnswer(f"the output is not a Package: {error!r}") from error
    ids = [value for name, value in facts.items() if name.endswith((" asset.id", " octx.document_id"))]
    if len(set(ids)) < len(ids):
        raise WrongAnswer("an ID repeats in the output")
    return facts


def _files(output: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(output, metadata_encoding="utf-8") as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        for entry in entries:
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) or entry.flag_bits & 1:
                raise WrongAnswer(f"{entry.filename} is not plain STORE or DEFLATE")
        files = {entry.filename: archive.read(entry) for entry in entries}
    if len(files) < len(entries):
        raise WrongAnswer("a name repeats in the output")
    return files


def _check_integrity(manifest: Mapping[str, Any], hashes: Mapping[str, str]) -> None:
    listed = sorted(manifest["files"], key=lambda file: file["path"].encode())
    if [(file["path"], file["sha256"]) for file in listed] != sorted(hashes.items()):
        raise WrongAnswer("the output's files are not those that its manifest lists")
    release = dict(manifest["release"])
    declared = release.pop("package_digest")
    canonical = rfc8785.dumps({**manifest, "release": release, "files": listed})
    if declared != "sha256:" + hashlib.sha256(canonical).hexdigest():
        raise WrongAnswer("the output has the wrong Package Digest")


def _document_facts(path: str, text: str) -> dict[str, Any]:
    page = PAGE.fullmatch(text)
    if not page:
        raise WrongAnswer(f"{path} has no frontmatter")
    # The base loader leaves every scalar as written, so a producer that turned NO into false shows.
    facts = {f"body {path}": page["body"], **dict(_flat(f"{path} ", yaml.load(page["header"], yaml.BaseLoader)))}
    _check_forms(facts, {f"{path} type": ".+", f"{path} octx.document_id": ID})
    return facts


def _check_forms(facts: Mapping[str, Any], forms: Mapping[str, str]) -> None:
    for name, pattern in forms.items():
        if not isinstance(facts.get(name), str) or not re.fullmatch(pattern, facts[name]):
            raise WrongAnswer(f"{name} is {facts.get(name)!r}")


def _flat(prefix: str, mapping: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in mapping.items():
        if isinstance(value, dict):
            yield from _flat(f"{prefix}{key}.", value)
        else:
            yield prefix + key, value
