"""Shell completion, which click provides: the `completion` command, and file names where click knows no better."""

import click
from click import shell_completion
from click.shell_completion import CompletionItem, ShellComplete

_SHELLS = {
    "bash": shell_completion.BashComplete,
    "zsh": shell_completion.ZshComplete,
    "fish": shell_completion.FishComplete,
}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that makes Tab complete commands and options.

    \b
    Put the line for your shell in its start-up file:
      eval "$(octx-sag completion bash)"
      eval "$(octx-sag completion zsh)"
      octx-sag completion fish | source
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "octx-sag", "_OCTX_SAG_COMPLETE").source())


class _OrFileNames(ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        return super().get_completions(args, incomplete) or [CompletionItem(incomplete, type="file")]


def offer_file_names() -> None:
    """Let the shell complete a file's name where click has nothing to offer.

    An argument such as SOURCE may be a URL, so it is plain text to click, and Tab would do nothing there.
    """
    for shell, base in _SHELLS.items():
        shell_completion.add_completion_class(type(base.__name__, (_OrFileNames, base), {}), shell)
