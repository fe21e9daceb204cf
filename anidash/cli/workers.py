"""Where the work runs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from anidash.cli.reading import options
from anidash.errors import InputError

worker_options = options(
    click.option("--jobs", type=click.IntRange(1), help="Cores to use here.  [default: all]"),
    click.option("--scheduler", metavar="ADDRESS", help="Spread the work over this Dask cluster."),
)


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[int]:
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
    if jobs is not None:
        click.echo("--jobs has no effect with --scheduler, which uses every worker.", err=True)
    with client, parallel_config(backend="dask"):
        yield -1
