"""`octx-sag add`, `sync`, `update`, `outdated` and `remove`."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from octx.terminal import printable_line
from octx_sag.cli.common import emit, notify, with_home
from octx_sag.cli.fetching import download_progress, limit_option, parse_limits, range_option, signers_option
from octx_sag.cli.installations import confirm_option, describe_result, no_embed_option, with_confirmations
from octx_sag.cli.options import together
from octx_sag.cli.tables import columns
from octx_sag.errors import NotFound
from octx_sag.projects.results import Options, PackageOutcome, ProjectResult
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.installation.install import InstallResult
    from octx_sag.installation.updates import Availability

_SHOWN_PAGES = 50  # of each kind; --json has all


def _with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--confirm`, `--no-embed` and `--limit`, and pass them on as `options`."""

    @together(confirm_option, no_embed_option, limit_option)
    @with_home
    @functools.wraps(command)
    def run(home: Home, confirm: tuple[str, ...], no_embed: bool, limits: tuple[str, ...], **others: Any) -> None:
        with download_progress() as progress:
            command(home, Options(confirm, not no_embed, limits=parse_limits(limits), progress=progress), **others)

    return run  # type: ignore[no-any-return]


@click.command()
@click.argument("source")
@range_option
@signers_option
@click.option("--skills", multiple=True, metavar="DIR", help="Write its skills to this folder. Repeat it for several.")
@_with_options
def add(
    home: Home, options: Options, source: str, version: str | None, signers: str | None, skills: tuple[str, ...]
) -> None:
    """Add a feed or a Package to this project, lock its Release, and sync.

    A project is the nearest folder with an octx.toml. If there is none, this folder becomes one.

    \b
        octx-sag add https://docs.example.com/handbook --version ^1.2 --signers allowed_signers
    """
    from octx_sag.projects import editing

    with Home(home.path, project=home.project or Path.cwd()) as project:
        _run(
            lambda given: editing.add(project, source, given, version=version, signers=signers, skills=skills), options
        )


@click.command()
@click.option("--offline", is_flag=True, help="Download nothing: use only what this machine has.")
@_with_options
def sync(home: Home, options: Options, offline: bool) -> None:
    """Make this project's Installations and skill folders exactly what octx.lock says."""
    from octx_sag.projects import syncing

    if offline:
        os.environ["HF_HUB_OFFLINE"] = "1"  # nor the embedding model
    _run(lambda given: syncing.sync(home, given), replace(options, offline=offline))


@click.command()
@click.argument("name", required=False)
@_with_options
def update(home: Home, options: Options, name: str | None) -> None:
    """Move one Package, or all, to the highest Release in range, and say which pages changed.

    Outside a project, it updates what `install` took from a feed or a URL.
    """
    if not home.project:
        _update_own(home, options, name)
        return
    from octx_sag.projects import editing

    _run(lambda given: editing.update(home, name, given), options)


@click.command()
@with_home
def outdated(home: Home) -> None:
    """Ask each source for newer Releases, and change nothing."""
    from octx_sag.installation.updates import check_for_updates
    from octx_sag.projects import editing

    found = editing.outdated(home) if home.project else check_for_updates(home)
    failed = [each for each in found if each.error]
    behind = [each for each in found if not each.error and each.latest != each.version]
    rows = [(each.name, each.version, each.wanted or "", each.latest or "") for each in behind]
    text = columns(("NAME", "CURRENT", "IN RANGE", "LATEST"), rows, _nothing_newer(found))
    emit({"outdated": [each.to_dict() for each in behind], "failed": [each.to_dict() for each in failed]}, text)
    for each in failed:
        notify(f"error: {each.name}: {each.error}")
    if failed:
        sys.exit(2)


@click.command()
@click.argument("name")
@with_home
def remove(home: Home, name: str) -> None:
    """Take a Package out of this project, with its skill folders."""
    from octx_sag.projects import editing

    _print(editing.remove(home, name))


def _nothing_newer(found: list[Availability]) -> str:
    if not found:
        return "Nothing here came from a feed."
    return "No source that answered has a newer Release." if any(each.error for each in found) else "All is up to date."


def _run(command: Callable[[Options], ProjectResult], options: Options) -> None:
    _print(with_confirmations(lambda given: command(replace(options, confirm=given)), options.confirm))


def _print(result: ProjectResult) -> None:
    lines = [line for each in result.packages for line in _describe(each)]
    if not any(each.action != "unchanged" for each in result.packages):
        count = len(result.packages)
        lines.insert(0, f"{count} {'Package is' if count == 1 else 'Packages are'} up to date.")
    emit(result.to_dict(), "\n".join(filter(None, [*lines, *result.notes, result.skills.describe()])))
    if result.skills.blocked:
        sys.exit(1)


def _describe(outcome: PackageOutcome) -> list[str]:
    name, signed = outcome.name, f", signed by {outcome.signer}" if outcome.signer else ""
    lines = {
        "added": [f"Added {name} {outcome.version}{signed}."],
        "updated": [f"Updated {name} from {outcome.previous_version} to {outcome.version}{signed}."],
        "removed": [f"Removed {name} {outcome.version}."],
        "unchanged": [],
    }[outcome.action]
    lines += _describe_pages(outcome.pages or {})
    if outcome.state == "degraded" and outcome.action != "unchanged":
        lines.append(f"  It is degraded: {outcome.reason}.")
    return [printable_line(line) for line in lines]


def _describe_pages(pages: dict[str, list[dict[str, Any]]]) -> list[str]:
    lines = []
    for how, changed in pages.items():
        for page in changed[:_SHOWN_PAGES]:
            paths = [path.removeprefix("knowledge/") for path in (page.get("old_path"), page["path"]) if path]
            lines.append(f"  {how:<8}{' -> '.join(paths)}")
        if len(changed) > _SHOWN_PAGES:
            lines.append(f"  {how:<8}{len(changed) - _SHOWN_PAGES:,} more")
    return lines


def _update_own(home: Home, options: Options, name: str | None) -> None:
    from octx_sag.installation.catalog import get_installation, list_installations
    from octx_sag.installation.updates import changed_pages, update_installation
    from octx_sag.storage.packages import kept_path

    chosen = (
        [get_installation(home, name)] if name else [each for each in list_installations(home) if each.release.source]
    )
    if not chosen:
        raise NotFound("There is no octx.toml in this folder or above, and nothing was installed from a feed.")

    def attempt(asset: str, confirm: Collection[str]) -> InstallResult:
        return update_installation(
            home, asset, confirm=confirm, embed=options.embed, limits=options.limits, progress=options.progress
        )

    for installation in chosen:
        result = with_confirmations(functools.partial(attempt, installation.asset_id), options.confirm)
        pages = None
        if result.previous_digest:
            old, new = (kept_path(home, each) for each in (result.previous_digest, result.package_digest))
            pages = changed_pages(old, new, options.limits)
        lines = [describe_result(result), *map(printable_line, _describe_pages(pages or {}))]
        emit(result.to_dict() | {"pages": pages}, "\n".join(lines))
