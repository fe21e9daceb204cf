"""Tasks on the Dask cluster that the caller gave to joblib.

They go straight to Dask's client, because joblib waits for ever on a task that fails outside its
own code: one that a worker cannot unpickle, or one that ends every worker that tries it.
"""

import pickle
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from itertools import islice
from typing import Any, TypeVar

from anidash.errors import InputError

Result = TypeVar("Result")


def is_cluster(backend: object) -> bool:
    """Whether this joblib back end is Dask's, whose class is private and slow to import."""
    return hasattr(backend, "wait_for_workers_timeout")


def on_cluster(
    tasks: Sequence[Callable[[], Result]], backend: Any, tick: Callable[[], None]
) -> Iterator[tuple[int, Result]]:
    """Each task's position and result, as it finishes. ``tick`` is called while waiting."""
    import cloudpickle

    # A local function is pickled by value, so that neither a scheduler nor a worker needs anidash
    # to receive it.
    def run(pickled: bytes) -> tuple[str | None, object]:
        try:
            task = pickle.loads(pickled)
        except (ImportError, AttributeError) as error:
            return str(error), None
        return None, task()

    client, unsent, running = backend.client, enumerate(tasks), dict[int, Any]()
    options = {"pure": False, **backend.submit_kwargs}
    left, threads, staffed = len(tasks), 0, time.monotonic()
    counted = ticked = -float("inf")
    try:
        # Within a worker, as under a grid search, this frees its thread for the tasks.
        with backend.retrieval_context():
            while left:
                if (now := time.monotonic()) > counted + 0.5:
                    counted, threads = now, _threads(client)
                    staffed = now if threads else staffed
                    _check_wait(now - staffed, backend.wait_for_workers_timeout)
                # Each pickle holds its rows, so only a few exist at a time.
                for index, task in islice(unsent, max(2 * max(threads, 1) - len(running), 0)):
                    running[index] = client.submit(run, cloudpickle.dumps(task), **options)
                time.sleep(0.005)
                for index in [index for index, future in running.items() if future.done()]:
                    left -= 1
                    yield index, _result(running.pop(index))
                if now > ticked + 0.05:
                    ticked = now
                    tick()
    finally:
        for future in running.values():
            future.release()


def _threads(client: Any) -> int:
    try:
        if client.status == "running":
            return sum(client.nthreads().values())
    except OSError:
        pass
    raise InputError("The Dask scheduler no longer answers; start it again and repeat the run.")


def _check_wait(seconds: float, patience: float | None) -> None:
    if patience and seconds > patience:
        raise InputError(
            f"The Dask cluster has had no workers for {patience:g} s; start one with "
            "`dask worker ADDRESS`."
        )


def _result(future: Any) -> Any:
    from distributed import KilledWorker

    try:
        lacking, result = future.result()
    except KilledWorker:
        raise InputError(
            "Every Dask worker that tried one of the tasks died; give the workers more memory."
        ) from None
    except CancelledError:
        raise InputError("The Dask cluster cancelled the work; repeat the run.") from None
    if lacking is not None:
        raise InputError(
            f"A Dask worker cannot load the work ({lacking}); install the same anidash and "
            "libraries on every worker as here."
        )
    return result
