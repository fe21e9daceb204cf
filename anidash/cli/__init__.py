"""The command line. Each command imports what it needs, so that asking for help stays quick."""

import errno
import io
import os
import signal
import sys

import click

from anidash import __version__
from anidash.cli import discover, later, rank, reproduce, select, serve
from anidash.errors import InputError
from anidash.io.limits import OUT_OF_MEMORY, is_out_of_memory


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="anidash")
@click.pass_context
def anidash(context: click.Context) -> None:
    """Feature selection for tables: which columns matter, and which you can stop measuring.

    With no command, it opens the dashboard.
    """
    if context.invoked_subcommand is None:
        context.invoke(serve.serve)


anidash.add_command(serve.serve)
anidash.add_command(rank.rank)
anidash.add_command(select.select)
anidash.add_command(later.predict)
anidash.add_command(later.check)
anidash.add_command(discover.discover)
anidash.add_command(reproduce.reproduce)


def main() -> None:
    """Run a command. Bad input or a lack of memory exits 2 with one sentence; Ctrl-C exits 130."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Apple's Accelerate cannot be limited once NumPy has loaded it.
    os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives a redirected output a code page, which has no σ and few users' letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        anidash(prog_name="anidash", standalone_mode=False)
        sys.stdout.flush()
    except (InputError, click.UsageError) as error:
        message = error.format_message() if isinstance(error, click.UsageError) else str(error)
        click.echo(" ".join(message.split()), err=True)
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped.", err=True)
        sys.exit(130)
    except Exception as error:
        if is_out_of_memory(error):
            click.echo(OUT_OF_MEMORY, err=True)
        elif isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            # Python would try once more to write what is left, as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            click.echo(f"Cannot print the result: {error.strerror}.", err=True)
        else:
            raise
        sys.exit(2)
