"""The command line. Each command imports what it needs, so that asking for help stays quick."""

import io
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from anidash import __version__
from anidash.errors import InputError
from anidash.methods.table import METHODS
from anidash.papers.table import EXPERIMENTS

Command = Callable[..., None]
FILE = click.Path(path_type=Path)


def options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


READING = ("sheet", "decimal", "day_first", "encoding")
reading_options = options(
    click.option("--sheet", help="The sheet of a workbook.  [default: the largest]"),
    click.option("--decimal", type=click.Choice([".", ","]), help="The mark in 1,234 or 1.234."),
    click.option("--day-first/--month-first", default=None, help="How to read 01/02/2024."),
    click.option("--encoding", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
)
worker_options = options(
    click.option("--jobs", type=click.IntRange(1), help="Processes.  [default: all cores]"),
    click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."),
)
table_options = options(
    click.argument("file", type=FILE),
    click.option(
        "--target",
        metavar="COL",
        required=True,
        multiple=True,
        help="The column to predict. Repeat it for several numeric targets.",
    ),
    click.option(
        "--task",
        type=click.Choice(["auto", "classification", "regression"], case_sensitive=False),
        default="auto",
        help="By default the target's values decide.",
    ),
    click.option(
        "--groups", metavar="COL", help="Rows that share its value are held out together."
    ),
    click.option("--weights", metavar="COL", help="How much each row counts."),
    click.option("--balanced", is_flag=True, help="Let every class count equally."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, show_default=True),
    click.option("--json", "as_json", is_flag=True, help="Print one JSON object."),
)


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="anidash")
@click.pass_context
def anidash(context: click.Context) -> None:
    """Which columns of a table matter, and which you can stop measuring.

    With no command, it opens the dashboard.
    """
    if context.invoked_subcommand is None:
        context.invoke(serve)


@anidash.command()
@click.argument("file", type=FILE, required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8866, or the next free]")
@click.option("--no-browser", is_flag=True, help="Do not open the browser.")
@click.option("--token", envvar="ANIDASH_TOKEN", help="What visitors must know.")
@reading_options
def serve(
    file: Path | None, host: str, port: int | None, no_browser: bool, token: str | None, **rest: Any
) -> None:
    """Open the dashboard, on FILE if there is one."""
    from anidash.app import server

    server.serve(file, host, port, not no_browser, token, **rest)


@anidash.command()
@table_options
@click.option(
    "--method",
    type=click.Choice(list(METHODS), case_sensitive=False),
    default="ani",
    show_default=True,
)
@worker_options
@reading_options
def rank(method: str, task: str, balanced: bool, seed: int, as_json: bool, **rest: Any) -> None:
    """Rank the columns of FILE (CSV, TSV, xlsx or Parquet), best first."""
    from anidash import terminal

    with terminal.progress_bar() as progress, _workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.methods import table

        _, data = _load(rest)
        extra = {"class_weight": "balanced"} if balanced else {}
        ranking = table.rank(
            **data,
            method=method,
            task=task,
            n_jobs=n_jobs,
            random_state=seed,
            progress=progress,
            **extra,
        )
    if as_json:
        terminal.print_json(terminal.ranking_record(ranking))
    else:
        terminal.print_ranking(ranking)


@anidash.command()
@table_options
@click.option("--keep", metavar="COL", multiple=True, help="Keep this column whatever happens.")
@click.option("--drop", metavar="COL", multiple=True, help="Leave this column out.")
@click.option(
    "--time-ordered", is_flag=True, help="Rows are in order of time; judge on the future."
)
@click.option("--report", type=FILE, metavar="R.html", help="Write a report that opens offline.")
@click.option("--output", type=FILE, metavar="KEPT.csv", help="Write the kept columns and target.")
@worker_options
@reading_options
def select(report: Path | None, output: Path | None, as_json: bool, **rest: Any) -> None:
    """Decide which columns of FILE to keep, and which to drop."""
    from anidash import files, terminal

    files.check_destinations([report, output], source=rest["file"])
    with terminal.progress_bar() as progress, _workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.selection.selector import ANISelector

        table, data = _load(rest)
        selector = ANISelector(
            task=rest["task"],
            keep=rest["keep"],
            drop=rest["drop"],
            time_ordered=rest["time_ordered"],
            class_weight="balanced" if rest["balanced"] else None,
            n_jobs=n_jobs,
            random_state=rest["seed"],
        ).fit(**data, progress=progress)
    # Neither a full disk nor a closed pipe, as under `| head`, may cost the other's output.
    try:
        if as_json:
            terminal.print_json(terminal.selection_record(selector))
        else:
            terminal.print_selection(selector)
    finally:
        if output:
            from anidash.data.export import to_csv

            dropped = data["X"].columns[~selector.get_support()]
            files.write_whole(output, to_csv(table.drop(columns=dropped)))
        if report:
            from anidash.report import render

            page = render(selector, data["X"], f"Which columns of {rest['file'].name} matter?")
            files.write_whole(report, page.encode(errors="replace"))


@anidash.command()
@click.argument("experiment", type=click.Choice(list(EXPERIMENTS), False), required=False)
@click.option("--quick", is_flag=True, help="Fewer and smaller runs, for a first look.")
@click.option(
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    default="anidash-results",
    show_default=True,
    help="The folder for tables, the page, and work to resume from.",
)
@click.option("--table", "file", type=FILE, help="Run the radar experiment on this table.")
@click.option("--target", metavar="COL", help="The class column of --table.")
@worker_options
@reading_options
def reproduce(
    experiment: str | None, quick: bool, output: Path, target: str | None, **rest: Any
) -> None:
    """Regenerate the tables and figures of both papers, or of one experiment."""
    from anidash import terminal

    if (rest["file"] is None) != (target is None):
        raise InputError("--table and --target go together; give both or neither.")
    with terminal.progress_bar() as progress, _workers(rest["jobs"], rest["scheduler"]) as n_jobs:
        from anidash.reproduce import PAGE, reproduce

        table = None
        if target is not None:
            _, data = _load({**rest, "target": [target], "groups": None, "weights": None})
            table = data["X"], data["y"], rest["file"].stem
        names = [experiment] if experiment else []
        outcomes = reproduce(
            names, quick=quick, folder=output, table=table, n_jobs=n_jobs, progress=progress
        )
    for outcome in outcomes:
        terminal.print_outcome(outcome)
    click.echo(f"The figures are in {output / PAGE}")


def _load(given: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The file's table, and its parts as the arguments of ``fit``."""
    from anidash.data.columns import find_column, quoted
    from anidash.data.reading import read_table

    table = read_table(given["file"], **{name: given[name] for name in READING})
    targets = list(dict.fromkeys(find_column(table, name) for name in given["target"]))
    data = {"y": table[targets if len(targets) > 1 else targets[0]]}
    used = list(targets)
    for option, argument in ("groups", "groups"), ("weights", "sample_weight"):
        if given[option] is not None:
            name = find_column(table, given[option])
            if name in used:
                raise InputError(f"{quoted(name)} has two roles; give --{option} another column.")
            data[argument] = table[name]
            used.append(name)
    return table, {"X": table.drop(columns=used), **data}


@contextmanager
def _workers(jobs: int | None, scheduler: str | None) -> Iterator[int]:
    """Yields ``n_jobs``, with joblib pointed at the Dask cluster if there is one."""
    if scheduler is None:
        yield jobs or -1
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask; install anidash with its 'dask' extra.") from None
    try:
        client = Client(scheduler, timeout=5)
    except (OSError, ValueError):
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r}; check the address, such as tcp://host:8786."
        ) from None
    with client, parallel_config(backend="dask"):
        yield jobs or -1


def main() -> None:
    """Run a command. Bad input exits 2 with one sentence; an interruption exits 130."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives a redirected output a code page, which has no σ and few users' letters.
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        anidash(prog_name="anidash", standalone_mode=False)
    except (InputError, click.UsageError) as error:
        message = error.format_message() if isinstance(error, click.UsageError) else str(error)
        click.echo(" ".join(message.split()), err=True)
        sys.exit(2)
    except (click.Abort, KeyboardInterrupt):
        click.echo("Stopped.", err=True)
        sys.exit(130)
