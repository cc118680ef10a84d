"""Writes the reference page of `octx-sag` from the commands' own help: `python -m tests.command_reference`."""

import inspect
import textwrap
from pathlib import Path

import click

from octx_sag.cli import JOBS, cli

PAGE = Path(__file__).parents[1] / "docs/reference/sag-commands.md"
SHARED_OPTIONS = {"--home", "--json", "--project", "--no-project"}
OPENING = """\
<!-- Written from the commands' help by `python -m tests.command_reference`. Edit the help, not this page. -->

# The `octx-sag` command

This page lists every command and option of `octx-sag`, which installs, searches and serves Packages, and publishes \
reviewed knowledge. `--help` after a command gives the same text. The [glossary](../glossary.md) defines the terms.

```sh
octx-sag install handbook-1.0.0.octx
octx-sag search "Who approves a production deploy?" -k 3 --json
```

`octx-sag --version` prints the version. Every command but `completion` also takes these options:

- `--home DIR`: Where state lives. Default: `OCTX_SAG_HOME`, else the user data folder.
- `--project DIR`: The [project](projects.md) to work in. Default: the nearest folder with an `octx.toml`.
- `--no-project`: See your own Installations, even inside a project.
- `--json`: Print JSON. An error, a mistake in the arguments too, is then `{"error": {"code", "message"}}` on \
standard output, as with `octx`.

[Installing Packages](adapter.md#commands) explains the exit codes.
"""


def commands(name, command):
    """Each command that can be run at or below this one, with its full name."""
    if not isinstance(command, click.Group):
        yield name, command
        return
    for child in command.list_commands(None):
        yield from commands(f"{name} {child}", command.get_command(None, child))


def own_options(command):
    options = [parameter for parameter in command.params if isinstance(parameter, click.Option)]
    return [option for option in options if option.opts[0] not in SHARED_OPTIONS]


def _escaped(text):
    """Help is plain text, so keep Markdown from reading its signs, except inside backticks."""
    pieces = text.split("`")
    for index in range(0, len(pieces), 2):
        pieces[index] = pieces[index].replace("<", "&lt;").replace("*", r"\*")
    return "`".join(pieces)


def _paragraph(text):
    if text.startswith("\b\n"):  # click's mark for lines that must not be wrapped
        return f"```text\n{textwrap.dedent(text[2:])}\n```"
    return _escaped(" ".join(text.split()))


def _value(option):
    if option.is_flag:
        return ""
    if option.metavar:
        return f" {option.metavar}"
    if isinstance(option.type, click.Choice):
        return " " + "|".join(option.type.choices)
    return " N" if isinstance(option.type, click.types.IntParamType) else f" {option.type.name.upper()}"


def _option(option):
    names = ", ".join(f"`{name}{_value(option)}`" for name in option.opts + option.secondary_opts)
    text = _escaped(option.help or "")
    if option.required:
        text += " Required."
    if option.multiple and "repeat" not in text.lower():
        text += " Repeatable."
    if option.show_default:
        text += f" Default: {option.default}."
    return f"- {names}: {text}"


def _section(name, command):
    context = click.Context(command)
    arguments = [each.make_metavar(context) for each in command.params if isinstance(each, click.Argument)]
    parts = [f"### {name}", "`" + " ".join(["octx-sag", name, *arguments]) + "`"]
    parts += [_paragraph(text) for text in inspect.cleandoc(command.help).split("\n\n")]
    if options := own_options(command):
        parts.append("\n".join(_option(option) for option in options))
    return "\n\n".join(parts)


def render():
    parts = [OPENING.rstrip()]
    for job, names in JOBS.items():
        parts.append(f"## {job}")
        for name in names:
            parts += [_section(*each) for each in commands(name, cli.get_command(None, name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
