"""One function for each command. Each returns the exit code."""

import json
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import octx
from octx.cli import text
from octx.cli.console import Console
from octx.errors import OctxError, OctxUsageError
from octx.format.limits import ArchiveLimits
from octx.limit_options import parse_limits
from octx.terminal import printable, printable_line


def _limits(options: Namespace) -> ArchiveLimits:
    return parse_limits(options.limit)


def _json_list(file: str | None) -> list[Any]:
    if file is None:
        return []
    try:
        data = json.loads(Path(file).read_bytes())
    except (ValueError, RecursionError) as error:
        raise OctxUsageError(f"not valid JSON: {error}", path=file) from None
    return data if isinstance(data, list) else [data]


def _conversations(options: Namespace) -> list[Any]:
    if options.conversation is None:
        if options.choose:
            raise OctxUsageError("--choose needs --conversation FILE")
        return []
    return octx.logs.conversations_to_pack(options.conversation, options.choose or ())


def create(options: Namespace, console: Console) -> int:
    result = octx.create_octx(
        options.workspace,
        output=options.output,
        source=options.source,
        previous=options.previous,
        name=options.name,
        description=options.description,
        site_url=options.site_url,
        version=options.version,
        bump=options.bump,
        derive=options.derive,
        exclude=options.exclude,
        unexclude=options.unexclude,
        include=options.include,
        images=options.images,
        includes=options.includes,
        keep_structure=options.keep_structure,
        discard=options.discard,
        strict=options.strict,
        rules=options.rules,
        dry_run=options.dry_run,
        capabilities=dict(options.capability or ()) if options.capability or options.no_capabilities else None,
        attachments=_json_list(options.attachments),
        conversations=_conversations(options),
        limits=_limits(options),
        progress=console.progress,
    )
    console.show(result.to_dict, lambda paint: text.build(result, paint))
    return 0


def inspect(options: Namespace, console: Console) -> int:
    summary = octx.inspect_octx(options.package, limits=_limits(options), files=options.files)
    console.show(lambda: summary, lambda _: map(printable_line, text.inspection(summary)))
    return 0


def validate(options: Namespace, console: Console) -> int:
    from octx.format.report_text import describe_report

    digest = options.expect_digest and "sha256:" + options.expect_digest.strip().lower().removeprefix("sha256:")
    if digest == "":
        raise OctxUsageError("--expect-digest is empty")
    report = octx.validate_octx(
        options.package,
        limits=_limits(options),
        rules=options.rules,
        expect_digest=digest,
        signers=options.signers,
        progress=console.progress,
    )
    for issue in report.issues:
        if issue.code == octx.OctxOpenError.code:
            raise OctxError(issue.message, code=issue.code, path=issue.path)
    console.show(report.to_dict, lambda paint: [describe_report(report, paint)])
    return 0 if report.valid else 1


def unpack(options: Namespace, console: Console) -> int:
    folder = octx.unpack_octx(
        options.package,
        options.destination,
        limits=_limits(options),
        by_document=options.by_document,
        images=options.images,
        rules=options.rules,
        progress=console.progress,
    )
    console.show(
        lambda: {"status": "unpacked", "destination": str(folder)}, lambda _: [f"unpacked to {text.shown(folder)}"]
    )
    return 0


def cat(options: Namespace, console: Console) -> int:
    import io
    import shutil

    from octx.format.paths import KNOWLEDGE, MANIFEST, nfc
    from octx.package import payloads_of

    with octx.open_octx(options.package, limits=_limits(options), validate=False) as package:
        listed, asked = {MANIFEST, *package.files}, nfc(options.path)
        if not (path := next((name for name in (asked, KNOWLEDGE + asked) if name in listed), None)):
            message = "the Package lists no such file; `octx inspect --files` shows what it has"
            raise OctxUsageError(message, code="OCTX_FILE_NOT_LISTED", path=options.path)
        stream = io.BytesIO(payloads_of(package).manifest_bytes) if path == MANIFEST else package.open_payload(path)
        if console.as_json:
            console.show(lambda: {"path": path} | text.content(stream.read()), lambda _: ())
        elif sys.stdout.isatty():
            sys.stdout.writelines(map(printable, io.TextIOWrapper(stream, "utf-8", "backslashreplace")))
        else:
            shutil.copyfileobj(stream, sys.stdout.buffer)
    return 0


def diff(options: Namespace, console: Console) -> int:
    result = octx.diff_octx(options.old, options.new, text=options.text, limits=_limits(options), rules=options.rules)
    console.show(result.to_dict, lambda paint: text.differences(result, paint))
    return 0


def repack(options: Namespace, console: Console) -> int:
    digest = octx.repack_octx(
        options.package, options.output, limits=_limits(options), rules=options.rules, progress=console.progress
    )
    data = {"status": "repacked", "output": os.path.abspath(options.output), "package_digest": digest}
    console.show(
        lambda: data, lambda _: [f"repacked to {text.shown(Path(options.output))}", f"Package Digest: {digest}"]
    )
    return 0


def recover(options: Namespace, console: Console) -> int:
    result = octx.recover_octx(
        options.package, options.workspace, output=options.output, name=options.name, limits=_limits(options)
    )
    console.show(result.to_dict, lambda paint: text.build(result, paint))
    return 0


def decode(options: Namespace, console: Console) -> int:
    with octx.open_octx(options.package, limits=_limits(options), rules=options.rules) as package:
        conversations = octx.conversation.extract(package)
    # The text form is JSON too, but with readable letters. What a terminal would obey is still escaped.
    readable = json.dumps(conversations, indent=2, ensure_ascii=False)
    console.show(
        lambda: conversations,
        lambda _: [readable if printable(readable) == readable else json.dumps(conversations, indent=2)],
    )
    return 0


def sign(options: Namespace, console: Console) -> int:
    result = octx.sign_octx(
        options.package, options.key, limits=_limits(options), rules=options.rules, progress=console.progress
    )
    console.show(result.to_dict, lambda paint: text.signed(result, paint))
    return 0


def push(options: Namespace, console: Console) -> int:
    result = octx.push_octx(
        options.package, options.feed, limits=_limits(options), rules=options.rules, progress=console.progress
    )
    console.show(result.to_dict, lambda paint: text.pushed(result, paint))
    return 0


def pull(options: Namespace, console: Console) -> int:
    result = octx.pull_octx(
        options.source,
        version=options.version,
        signers=options.signers,
        output=options.output,
        limits=_limits(options),
        progress=console.progress,
    )
    console.show(result.to_dict, lambda paint: text.pulled(result, paint))
    return 0
