"""The `octx` command: parse, call, print. Exit 0 is success, 1 an invalid Package, 2 a usage or I/O error."""

import gc
import io
import os
import sys
from contextlib import suppress

from octx.errors import PACKAGE_FAULTS, OctxError
from octx.forking import second_process


def run(arguments: list[str]) -> int:
    """Run one command and return its exit code."""
    # Imported only now, when `main` has switched the garbage collector off.
    from octx.cli import commands
    from octx.cli.arguments import parse
    from octx.cli.console import Console

    console = Console(as_json="--json" in arguments)
    try:
        options = parse(arguments)
        with console:
            status: int = getattr(commands, options.command)(options, console)
        sys.stdout.flush()
    except OctxError as error:
        console.fail(error)
        return 1 if isinstance(error, PACKAGE_FAULTS) else 2
    except BrokenPipeError:
        # The reader left, as `head` does. Keep Python from complaining when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except OSError as error:
        path = error.filename and os.fsdecode(error.filename)
        console.fail(OctxError(error.strerror or str(error), code="OCTX_IO_ERROR", path=path))
        return 2
    except MemoryError:
        console.fail(OctxError("there is not enough memory for this input", code="OCTX_RESOURCE_LIMIT"))
        return 2
    except KeyboardInterrupt:
        return 130
    return status


def main() -> None:
    """The entry point of the installed command."""
    # A run is short and makes no cycles worth collecting, but millions of objects to look through.
    gc.disable()
    # Once glibc has freed a block of this size, it reuses smaller ones, and does not map fresh pages for each.
    bytes(16 * 2**20)
    # The threads that hash and inflate need the interpreter lock briefly but often.
    sys.setswitchinterval(0.0001)
    # Arrow's own allocator reserves far more memory than one batch at a time needs.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # Redirected output on Windows would take the system's code page, which lacks most scripts.
    for stream in (sys.stdout, sys.stderr) if os.name == "nt" else ():
        if isinstance(stream, io.TextIOWrapper) and "PYTHONIOENCODING" not in os.environ:
            stream.reconfigure(encoding="utf-8")
    with second_process():
        status = run(sys.argv[1:])
    # Every file is closed by now. Taking the interpreter apart would add a twentieth to a small run.
    with suppress(OSError):
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status)
