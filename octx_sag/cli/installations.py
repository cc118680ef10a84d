"""`octx-sag install`, and the commands that look after Installations."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, TypeVar

import click

from octx_sag.cli.common import emit, is_interactive, notify, with_home
from octx_sag.cli.confirming import ask
from octx_sag.cli.fetching import download_progress, limit_option, parse_limits, range_option, signers_option
from octx_sag.cli.tables import aligned, columns
from octx_sag.errors import ConfirmationRequired
from octx_sag.storage.home import Home

if TYPE_CHECKING:
    from octx_sag.installation.install import InstallResult
    from octx_sag.storage.installations import Installation

Result = TypeVar("Result")

rules_option = click.option("--rules", type=click.Choice(["core", "sag"]), help="The rule set. Default: OCTX_RULES.")
confirm_option = click.option(
    "--confirm",
    multiple=True,
    type=click.Choice(["conflict", "rollback", "rebuild", "recover", "name", "signer"]),
    help="Agree to this beforehand. Repeat it for several.",
)
no_embed_option = click.option("--no-embed", is_flag=True, help="Make no vectors now; `reindex` makes them later.")


def with_confirmations(attempt: Callable[[Collection[str]], Result], confirmed: Collection[str]) -> Result:
    """Call `attempt`. On a terminal, ask for each confirmation that it lacks and call it again; a no exits 3."""
    while True:
        try:
            return attempt(confirmed)
        except ConfirmationRequired as error:
            if not is_interactive():
                flags = " ".join(f"--confirm {needed['kind']}" for needed in error.plan["confirmations"])
                advice = f"Nothing changed. To go ahead, add {flags}."
                raise ConfirmationRequired(f"{error.message}\n{advice}", error.plan) from None
            for needed in error.plan["confirmations"]:
                if needed["kind"] not in confirmed:
                    ask(needed["reason"], f"Confirm {needed['kind']}?")
                    confirmed = [*confirmed, needed["kind"]]


@click.command()
@click.argument("source")
@range_option
@signers_option
@click.option("--expect-digest", metavar="DIGEST", help="Install only the Package with this digest.")
@limit_option
@rules_option
@confirm_option
@no_embed_option
@with_home
def install(
    home: Home,
    source: str,
    version: str | None,
    signers: str | None,
    expect_digest: str | None,
    limits: tuple[str, ...],
    rules: str | None,
    confirm: tuple[str, ...],
    no_embed: bool,
) -> None:
    """Verify a Package, install or upgrade its Asset, and index it.

    SOURCE is a Package's file, directory or URL, or a feed. A lower version, a Release Conflict, another signer, a
    name that is taken, an invalid structure and an invalid Package each need a confirmation. Without a terminal the
    command prints its plan, changes nothing and exits 3.

    \b
        octx-sag install handbook-1.0.0.octx
        octx-sag install https://docs.example.com/handbook --signers allowed_signers
    """
    from octx_sag.installation.install import import_octx

    with Home(home.path) as own, download_progress() as progress:
        result = with_confirmations(
            lambda given: import_octx(
                own,
                source,
                rules=rules,
                confirm=given,
                embed=not no_embed,
                version=version,
                signers=signers,
                expect_digest=expect_digest,
                limits=parse_limits(limits),
                progress=progress,
            ),
            confirm,
        )
    emit(result.to_dict(), describe_result(result))
    if home.project:
        notify(
            f"The project {home.project} sees only its own Packages: use `octx-sag add`, or search with --no-project."
        )


@click.command("list")
@with_home
def list_command(home: Home) -> None:
    """List the Installations: in a project its own, else yours."""
    from octx_sag.installation.catalog import list_installations

    installed = list_installations(home)
    rows = [(each.name, _version(each), each.state, each.asset_id, ", ".join(each.tags)) for each in installed]
    empty = "Nothing is installed. `octx-sag install PKG` adds a Package."
    if home.project:
        empty = f"The project {home.project} has no Installation. `octx-sag --no-project list` shows your own."
    text = columns(("NAME", "VERSION", "STATE", "ASSET", "TAGS"), rows, empty)
    emit({"installations": [each.to_dict() for each in installed]}, text)


@click.command()
@click.argument("asset")
@with_home
def show(home: Home, asset: str) -> None:
    """Show an Installation, and how much of it is indexed."""
    from octx_sag.installation.catalog import describe_installation

    details = describe_installation(home, asset)
    found, release = details.installation, details.installation.release
    source = release.derived_from
    rows = [
        ("Name", f"{found.name} (published as {release.name})" if found.local_name else found.name),
        ("Asset", found.asset_id),
        ("Derived from", f"{source['asset_id']} {source['version']}" if source else ""),
        ("Version", f"{release.version}, created {release.created_at}"),
        ("Digest", release.package_digest),
        ("Source", release.source or ""),
        ("Signed by", release.signer or ""),
        ("Available", found.available_version or ""),
        ("Tags", ", ".join(found.tags)),
        ("State", _state(found)),
        ("Contents", f"{details.documents:,} documents, {found.chunks:,} chunks"),
        ("Structure", f"{details.structure}, under the {release.rules} rules"),
        ("Extracted", f"{details.extracted:,} chunks" if details.extracted else ""),
        ("Vectors", f"{details.embedded:,} from {details.embedding_model}" if details.embedded else "none"),
        ("Package", str(details.package_path)),
    ]
    emit(details.to_dict(), aligned([row for row in rows if row[1]]))


@click.command()
@click.argument("asset")
@with_home
def history(home: Home, asset: str) -> None:
    """List every switch of an Installation, oldest first."""
    from octx_sag.installation import catalog

    asset_id = catalog.get_installation(home, asset).asset_id
    entries = catalog.history(home, asset_id)
    rows = [(each.at, each.action, each.version, each.package_digest, ", ".join(each.confirmed)) for each in entries]
    text = columns(("WHEN", "ACTION", "VERSION", "DIGEST", "CONFIRMED"), rows, "")
    emit({"asset_id": asset_id, "history": [each.to_dict() for each in entries]}, text)


@click.command()
@click.argument("asset")
@click.option("--to", metavar="RELEASE", help="A version or digest from `history`. Default: the one before this.")
@no_embed_option
@with_home
def rollback(home: Home, asset: str, to: str | None, no_embed: bool) -> None:
    """Switch an Installation back to a kept Release.

    \b
        octx-sag rollback handbook --to 1.0.0
    """
    from octx_sag.installation import install

    result = install.rollback(home, asset, to=to, embed=not no_embed)
    emit(result.to_dict(), describe_result(result))


@click.command()
@click.argument("asset")
@with_home
def reindex(home: Home, asset: str) -> None:
    """Resume indexing: make the vectors and events that are missing."""
    from octx_sag.installation import install

    found = install.reindex(home, asset)
    emit(found.to_dict(), f"{found.name} {found.release.version} is {_state(found)}.")


@click.command()
@click.argument("asset")
@with_home
def uninstall(home: Home, asset: str) -> None:
    """Remove an Installation with its history and kept Packages, and erase its text from the home."""
    from octx_sag.installation import install, removal

    gone = install.uninstall(home, asset)
    notes = removal.what_stays(home, gone.asset_id)
    lines = [f"Uninstalled {gone.name} {gone.release.version}.", *notes]
    emit({"action": "uninstalled", "asset_id": gone.asset_id, "notes": notes}, "\n".join(lines))


@click.command()
@click.argument("asset")
@click.option("--name", help='A local name. "" removes it.')
@click.option("--tag", "tags", multiple=True, metavar="TAG", help="Add a tag.")
@click.option("--untag", "untags", multiple=True, metavar="TAG", help="Remove a tag.")
@with_home
def label(home: Home, asset: str, name: str | None, tags: tuple[str, ...], untags: tuple[str, ...]) -> None:
    """Give an Installation a local name and tags, which survive upgrades.

    \b
        octx-sag label "Team Handbook" --name handbook --tag people
    """
    from octx_sag.installation import catalog

    found = catalog.label(home, asset, name=name, add_tags=tags, remove_tags=untags)
    emit(found.to_dict(), f"{found.name}: {', '.join(found.tags) or 'no tags'}")


@click.command()
@click.argument("asset")
@click.option("-o", "--output", required=True, metavar="FILE", help="The Package to write, or a folder for it.")
@click.option("--derive", is_flag=True, help="Write a Derived Asset, with the local structure and vectors.")
@click.option("--documents-only", is_flag=True, help="Leave out structure, vectors and extensions.")
@rules_option
@with_home
def export(home: Home, asset: str, output: str, derive: bool, documents_only: bool, rules: str | None) -> None:
    """Write the installed Package, or a Derived Asset of it.

    \b
        octx-sag export handbook -o handbook.octx
        octx-sag export handbook -o enriched.octx --derive --rules sag
    """
    from octx_sag.installation.export import export_octx

    result = export_octx(home, asset, output, derive=derive, documents_only=documents_only, rules=rules)
    contents = ", ".join(["documents", *result.capabilities])
    kind = f"a Derived Asset with {contents}" if result.derived else "the Package as it was installed"
    lines = [f"Wrote {result.output}: {kind}.", f"{result.asset_id} {result.version} {result.package_digest}"]
    emit(result.to_dict(), "\n".join([*lines, *result.notes]))


@click.command()
@click.argument("asset", required=False)
@click.option(
    "--keep", type=click.IntRange(0), default=0, metavar="N", help="Spare each Asset's N highest old Releases."
)
@click.option("--release", "releases", multiple=True, metavar="RELEASE", help="Only this version or digest.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@with_home
def prune(home: Home, asset: str | None, keep: int, releases: tuple[str, ...], dry_run: bool) -> None:
    """Remove the kept Releases that serve nowhere, and give their space back.

    History stays. So do both sides of a Release Conflict, unless --release names one.

    \b
        octx-sag prune --keep 1
        octx-sag prune handbook --release 1.0.0
    """
    from octx_sag.installation import pruning

    if releases and not asset:
        raise click.UsageError("--release needs the ASSET that it belongs to.")
    result = pruning.prune(home, asset, keep=keep, releases=releases, dry_run=dry_run)
    verb = "Would remove" if dry_run else "Removed"
    lines = [f"{verb} {each.name} {each.version}." for each in result.removed] or ["There is no old Release to remove."]
    lines += [
        f"Kept {each.name} {each.version}, a side of a Release Conflict. `--release {each.package_digest}` removes it."
        for each in result.conflicts
    ]
    if result.freed and (megabytes := round(result.freed / 1e6, 1)):
        lines.append(f"The home is {megabytes:,} MB smaller.")
    emit(result.to_dict(), "\n".join(lines))


def headline(action: str, name: str, version: str) -> str:
    """What an install did, in words."""
    return {
        "installed": f"Installed {name} {version}",
        "upgraded": f"Upgraded {name} to {version}",
        "switched": f"Switched {name} to {version}",
        "unchanged": f"{name} {version} is already installed",
    }[action]


def describe_result(result: InstallResult) -> str:
    """What an install or a rollback did, and the state that it left."""
    signed = f", signed by {result.signer}" if result.signer else ""
    lines = [
        f"{headline(result.action, result.name, result.version)} ({result.asset_id}){signed}.",
        *(f"  {change}" for change in result.knowledge_changes),
        *result.notes,
    ]
    return "\n".join([*lines, f"It is {_state(result)}."])


def _version(installation: Installation) -> str:
    available = f" ({installation.available_version} available)" if installation.available_version else ""
    return installation.release.version + available


def _state(subject: Installation | InstallResult) -> str:
    if subject.state == "ready":
        return "ready"
    return f"{subject.state}{f': {subject.reason}' if subject.reason else ''}. Run `octx-sag reindex` to finish"
