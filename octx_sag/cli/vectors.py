"""`octx-sag embed` and `octx-sag chunks`."""

import sys

import click
import jiter

from octx.terminal import printable
from octx_sag.cli.common import emit, with_home
from octx_sag.cli.fetching import limit_option, parse_limits
from octx_sag.storage.home import Home


@click.command()
@click.argument("package", metavar="PKG")
@click.option("--previous", metavar="SOURCE", help="Reuse the vectors of this source's last Release.")
@click.option("--rules", type=click.Choice(["core", "sag"]), help="The rule set to validate under.")
@limit_option
@with_home
def embed(home: Home, package: str, previous: str | None, rules: str | None, limits: tuple[str, ...]) -> None:
    """Write PKG.vectors, so that an install need not embed.

    Without --previous, the last Release's vectors are reused if they lie in the same folder.

    \b
        octx-sag embed docs-1.0.1.octx --previous site/docs
    """
    from octx_sag.installation.embedding import embed_octx

    result = embed_octx(package, previous=previous, rules=rules, limits=parse_limits(limits))
    counts = f"{result.vectors:,} vectors of {result.model}, {result.embedded:,} new and {result.reused:,} reused"
    emit(result.to_dict(), "\n".join([*result.notes, f"Wrote {result.output}: {counts}."]))


@click.command()
@click.argument("asset")
@click.option("--vectors", is_flag=True, help="Add each chunk's vector, and the model that made it.")
@with_home
def chunks(home: Home, asset: str, vectors: bool) -> None:
    """Print an Installation's chunks as JSON Lines.

    \b
        octx-sag chunks handbook --vectors > chunks.jsonl
    """
    from octx_sag.installation.chunks import iter_chunks

    on_terminal = sys.stdout.isatty()
    for chunk in iter_chunks(home, asset, vectors=vectors):
        line = jiter.to_json(chunk.to_dict()).decode()
        sys.stdout.write(f"{printable(line) if on_terminal else line}\n")
