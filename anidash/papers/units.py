"""Independent units of work, and the files that let an interrupted run resume.

A saved unit is one JSON object: ``format``, ``made_by`` (the unit's version and the libraries'),
``unit`` (function, settings and a digest of the table), ``result`` and its ``checksum``. It is
reused only if all of those match. Anything else is computed again and overwritten.
"""

import hashlib
import json
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from anidash.io.files import write_whole
from anidash.parallel.progress import SILENT, Progress, Reporter
from anidash.parallel.workers import has_workers, in_workers, one_blas_thread

FORMAT = 1
LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
RELEASE_0_1 = "2027862cf0246734c39dc3cb05a6349db90158d83a5f485ee816ee7c0df08d03"
RELEASE_0_2 = "77f6490d21fc8fbaada8333416a9ea21ba75db185dfc1278b674d8cce433bb34"
"""The digests of their source, which these releases saved in place of a unit's version."""

UnitRecord = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Unit:
    """The call ``function(report, *data, **settings)``, which returns numbers, text and arrays.

    The settings hold every seed. ``seconds`` is a rough cost, for scheduling and the progress bar.
    Raise ``version`` when a change to the code changes the result, so that saved ones are redone.
    """

    label: str
    function: Callable[..., UnitRecord]
    settings: UnitRecord
    seconds: float = 1.0
    data: tuple[Any, ...] = ()
    version: int = 1

    @cached_property
    def identity(self) -> UnitRecord:
        return {
            "function": f"{self.function.__module__}.{self.function.__name__}",
            "settings": _plain(self.settings),
            "data": _digest([_described(part) for part in self.data]),
        }

    def compute(self, report: Reporter = SILENT) -> UnitRecord:
        # The order of BLAS's sums, and so the answer, depends on its number of threads.
        with one_blas_thread():
            return _plain(self.function(report, *self.data, **self.settings))


def run_units(
    units: Sequence[Unit], n_jobs: int | None, report: Reporter, folder: Path | None = None
) -> list[UnitRecord]:
    """The units' results, in order. With a ``folder``, each is saved there as it finishes."""
    saved = {} if folder is None else _load(folder)
    results = [saved.get(_key(unit.identity, unit.version)) for unit in units]
    # The longest go first, so that no core is left alone with one of them at the end.
    waiting = sorted(
        (index for index, result in enumerate(results) if result is None),
        key=lambda index: -units[index].seconds,
    )
    total = sum(unit.seconds for unit in units)
    done = total - sum(units[index].seconds for index in waiting)

    def here() -> Generator[tuple[int, UnitRecord], None, None]:
        for index in waiting:
            unit = units[index]
            part = report.part(done / total, (done + unit.seconds) / total)

            def relay(update: Progress, part: Reporter = part, label: str = unit.label) -> None:
                part(update.fraction, label)

            yield index, unit.compute(Reporter(relay))

    def elsewhere() -> Generator[tuple[int, UnitRecord], None, None]:
        tasks = [units[index].compute for index in waiting]
        with closing(in_workers(tasks, n_jobs, lambda: report(done / total, label))) as finished:
            for position, result in finished:
                yield waiting[position], result

    label = f"{len(waiting):,} of {len(units):,} runs to do"
    report(done / total, label)
    with closing(elsewhere() if len(waiting) > 1 and has_workers(n_jobs) else here()) as finished:
        for index, result in finished:
            if folder is not None:
                _save(folder, units[index], result)
            results[index], done, label = result, done + units[index].seconds, units[index].label
            report(done / total, label)
    return [result for result in results if result is not None]


@cache
def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def _envelope(identity: UnitRecord, result: UnitRecord, stamp: UnitRecord) -> UnitRecord:
    stamps = {"format": FORMAT, "made_by": stamp | library_versions(), "unit": identity}
    return {**stamps, "checksum": _digest(result), "result": result}


def _path(folder: Path, unit: Unit) -> Path:
    return folder / f"{unit.function.__name__}-{_digest(unit.identity)[:20]}.json"


def _save(folder: Path, unit: Unit, result: UnitRecord) -> None:
    saved = _envelope(unit.identity, result, {"version": unit.version})
    write_whole(_path(folder, unit), json.dumps(saved).encode())


def _load(folder: Path) -> dict[str, UnitRecord]:
    """The results that can be reused, by `_key`."""
    results = {}
    for file in folder.glob("*-*.json"):
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            saved = json.loads(file.read_bytes())
            identity, result, made_by = saved["unit"], saved["result"], saved["made_by"]
            stamp = {key: made_by[key] for key in made_by.keys() & {"version", "code"}}
            if saved == _envelope(identity, result, stamp):
                results[_key(identity, _saved_version(saved))] = result
    return results


def _saved_version(saved: UnitRecord) -> int | None:
    """Version 1 is what 0.2.0 computed, and 0.1.0 too but for MIFS, whose bins were wrong."""
    code = saved["made_by"].get("code")
    is_mifs = saved["unit"]["settings"].get("model", "").startswith("MIFS")
    if code == RELEASE_0_2 or (code == RELEASE_0_1 and not is_mifs):
        return 1
    return saved["made_by"].get("version")


def _key(identity: UnitRecord, unit_version: int | None) -> str:
    """The notes on a table change no result, and another release may word them otherwise."""
    return _digest([identity | {"settings": identity["settings"] | {"notes": None}}, unit_version])


def _plain(value: UnitRecord) -> UnitRecord:
    """As it reads back from a file, so that a resumed run gives exactly what a fresh one does."""
    text = json.dumps(value, default=lambda array: np.asarray(array).tolist())
    return json.loads(text, parse_constant=lambda _: None)


def _described(part: Any) -> list[str]:
    """A DataFrame or Series as text: its names and types, and a digest of its values."""
    frame = pd.DataFrame(part)
    rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return [*map(repr, frame.dtypes.items()), hashlib.sha256(rows.tobytes()).hexdigest()]


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
