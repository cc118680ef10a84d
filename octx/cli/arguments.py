"""The command line's grammar. It uses argparse because importing click takes a third of a small run."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from octx import __version__
from octx.errors import OctxUsageError


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options, allow_abbrev=False, formatter_class=_formatter)

    def error(self, message: str) -> NoReturn:
        raise OctxUsageError(f"{message}; see `{self.prog} --help`")


def _formatter(prog: str) -> argparse.HelpFormatter:
    # A fixed width spares the import of shutil, which argparse needs to measure the terminal.
    return argparse.RawDescriptionHelpFormatter(prog, max_help_position=32, width=100)


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name, value


def _package(parser: _Parser) -> None:
    parser.add_argument("package", metavar="PKG", help="a .octx file or a Package directory")


def _rules(parser: _Parser) -> None:
    text = "the rule set (default: OCTX_RULES, else sag if it has role profiles, else core)"
    parser.add_argument("--rules", choices=("core", "sag"), help=text)


def _signers(parser: _Parser) -> None:
    parser.add_argument("--signers", metavar="FILE", help="need a signature by a key in this allowed_signers file")


def _output(parser: _Parser, *, required: bool = False) -> None:
    text = "the .octx file to write" + ("" if required else " (default: NAME-VERSION.octx)")
    parser.add_argument("-o", "--output", metavar="FILE", required=required, help=text)


def _create(parser: _Parser) -> None:
    add = parser.add_argument
    add("workspace", metavar="WORKSPACE", nargs="?", help="holds the Asset's state (default: DIR.octx-workspace)")
    add("--from", "--source", dest="source", metavar="DIR", help="the folder of Markdown to follow; it is remembered")
    add("--previous", metavar="SOURCE", help="a Package or a feed whose last Release this one follows, with no state")
    add("--name", help="the Asset's name (default: the folder's)")
    add("--description", metavar="TEXT", help="what the Asset is about; it is remembered")
    add("--site-url", metavar="URL", help="where the pages are published; it is remembered")
    version = parser.add_mutually_exclusive_group()
    version.add_argument("--version", metavar="V", help="the Release's SemVer version (first default: 1.0.0)")
    version.add_argument("--bump", choices=("major", "minor", "patch"), help="raise the last version")
    _output(parser)
    add("--capability", metavar="NAME=VERSION", type=_assignment, action="append", help="declare just these")
    add("--no-capabilities", action="store_true", help="pack documents and extensions only")
    add("--keep-structure", action="store_true", help="the structure still holds, though pages changed")
    _rules(parser)
    add("--derive", action="store_true", help="make a new Asset from the unpacked Package in WORKSPACE")
    add("--exclude", metavar="GLOB", action="append", help="leave these out too (gitignore syntax)")
    add("--unexclude", metavar="GLOB", action="append", help="take back an earlier --exclude")
    add("--include", metavar="GLOB", action="append", help="pack these although hidden, ignored or drafts")
    add("--images", action=argparse.BooleanOptionalAction, help="attach the local images that pages show")
    add("--includes", action=argparse.BooleanOptionalAction, help="expand what pages include (default: yes)")
    add("--attachments", metavar="FILE", help="a JSON list of {source, document, name?, mime_type?}")
    add("--conversation", metavar="FILE", help="a Claude Code or Codex log, a ChatGPT or Slack export, or our own JSON")
    add("--choose", action="append", metavar="TITLE", help="take only this conversation of the export (repeatable)")
    add("--discard", metavar="PATH", action="append", help="give up an edit by hand or a file of the last Release")
    add("--strict", action="store_true", help="stop for a warning about the pages, as for an error")
    add("--dry-run", action="store_true", help="show the summary, and write nothing")


def _inspect(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("--files", action="store_true", help="list the files too")


def _validate(parser: _Parser) -> None:
    _package(parser)
    _rules(parser)
    parser.add_argument("--expect-digest", metavar="D", help="fail unless this is the Package Digest")
    _signers(parser)


def _unpack(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("destination", metavar="DEST", help="a new or empty folder")
    parser.add_argument("--by-document", action="store_true", help="also write documents/<document_id>/")
    parser.add_argument("--images", action="store_true", help="also put attached images where the links point")
    _rules(parser)


def _cat(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("path", metavar="PATH", help="a listed file, or manifest.json")


def _diff(parser: _Parser) -> None:
    parser.add_argument("old", metavar="OLD")
    parser.add_argument("new", metavar="NEW")
    parser.add_argument("--text", action="store_true", help="show a unified diff of each edited document")
    _rules(parser)


def _repack(parser: _Parser) -> None:
    _package(parser)
    _output(parser, required=True)
    _rules(parser)


def _recover(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("workspace", metavar="WORKSPACE", help="a new or empty folder for the Derived Asset")
    _output(parser)
    parser.add_argument("--name", help="the new Asset's name (default: the old one's)")


def _decode(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("--conversations", action="store_true", required=True, help="print the conversations")
    _rules(parser)


def _sign(parser: _Parser) -> None:
    _package(parser)
    text = "an OpenSSH private key, or the public half of one that ssh-agent holds"
    parser.add_argument("--key", metavar="KEYFILE", required=True, help=text)
    _rules(parser)


def _push(parser: _Parser) -> None:
    _package(parser)
    parser.add_argument("feed", metavar="FEED", help="a folder, or oci://HOST/REPOSITORY")
    _rules(parser)


def _pull(parser: _Parser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="a feed's folder or URL, oci://HOST/REPOSITORY, or a Package")
    parser.add_argument("--version", metavar="RANGE", help="such as ^1.2 or 1.2.3 (default: the highest)")
    _signers(parser)
    _output(parser)


# Each command's grammar, purpose and example.
COMMANDS: dict[str, tuple[Callable[[_Parser], None], str, str]] = {
    "create": (
        _create,
        "Build a Release from Markdown.",
        "--from docs\n  octx create docs.octx-workspace --bump minor",
    ),
    "inspect": (_inspect, "Show what a Package says about itself, without validating.", "docs-1.0.0.octx --files"),
    "validate": (_validate, "Check every rule, and report all problems.", "docs-1.0.0.octx"),
    "unpack": (_unpack, "Validate a Package and write its files to a folder.", "docs-1.0.0.octx out"),
    "cat": (_cat, "Print one file, checked against its hash.", "docs-1.0.0.octx knowledge/intro.md"),
    "diff": (_diff, "Compare two Packages by ID.", "docs-1.0.0.octx docs-1.1.0.octx --text"),
    "repack": (_repack, "Write a clean archive with the same Package Digest.", "rezipped.zip -o docs-1.0.0.octx"),
    "recover": (_recover, "Save an invalid Package's pages as a Derived Asset.", "broken.octx rescued -o rescued.octx"),
    "decode": (_decode, "Print a Package's conversations as JSON.", "chats.octx --conversations"),
    "sign": (_sign, "Sign a Package with an SSH key.", "docs-1.0.0.octx --key ~/.ssh/release"),
    "push": (_push, "Publish a Package, with its signature and vectors, in a feed.", "docs-1.0.0.octx site/docs"),
    "pull": (_pull, "Fetch a Release, and verify it.", "https://example.com/docs --version ^1.2 --signers signers"),
}


def parse(arguments: list[str]) -> argparse.Namespace:
    """Parse the arguments.

    Raises:
        OctxUsageError: They are wrong.
    """
    parser = _Parser(
        prog="octx",
        description="Pack, validate and read OCTX Packages.",
        epilog="To install a Package, search it or serve it to an assistant, use octx-sag.",
    )
    parser.add_argument("--version", action="version", version=f"octx {__version__}")
    choices = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    # Building the parsers of the other commands would only slow this one down.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        grammar, purpose, example = COMMANDS[name]
        command = choices.add_parser(
            name, help=purpose, description=purpose, epilog=f"example:\n  octx {name} {example}"
        )
        grammar(command)
        text = "change a limit, such as entries=1000000 or file_size=32GiB"
        command.add_argument("--limit", metavar="NAME=VALUE", type=_assignment, action="append", default=[], help=text)
        command.add_argument("--json", action="store_true", help="print JSON")
    return parser.parse_args(arguments or ["--help"])
