"""A default selection's time beside the last release's, in turns. Run it on an idle machine.

    python benchmarks/release.py [arena] [slow] [largest] [growth] [limits] [--data FOLDER]

The release's source comes from this repository's history.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import tables
from peers import elimination, lasso
from sklearn.base import clone
from sklearn.datasets import make_classification
from speed import smooth, watched

import anidash as ad

RELEASE = "805d036"
ROOT = Path(__file__).parents[1]


SLOW = "5,000 × 30", "eight classes", "130 × 500"


def table(name, folder):
    """X, y and the task."""
    if name not in SLOW:
        case = tables.split(name, 0, folder and Path(folder))
        return case.X, case.y, case.task
    if name == "eight classes":
        settings = {"n_informative": 10, "n_classes": 8, "random_state": 0}
        return *make_classification(2000, 40, **settings), "classification"
    return *smooth(*((5000, 30) if name == SLOW[0] else (130, 500))), "classification"


def serve():
    """Fit each table that is named on standard input, with whichever anidash was imported."""
    for line in sys.stdin:
        name, folder, settings = json.loads(line)
        (X, y, task), offered = table(name, folder), []
        start, busy = time.perf_counter(), time.process_time()

        def watch(update, offered=offered, start=start):
            if getattr(update, "provisional", None):
                offered.append(time.perf_counter() - start)

        ad.ANISelector(task=task, random_state=0, **settings).fit(X, y, progress=watch)
        first = min(offered, default=np.inf)
        times = time.perf_counter() - start, time.process_time() - busy, first
        print(json.dumps(times), flush=True)


def in_turns(sources, folder, names):
    """(table, run, time) for the release, the present source, and that with no explanation."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, __file__, "--serve"]
    old, new = (
        subprocess.Popen(command, env=os.environ | {"PYTHONPATH": own}, **pipes) for own in sources
    )
    times = []
    for name in names:
        times.append([])
        for worker, settings in (old, {}), (new, {}), (new, {"explain": False}):
            print(
                json.dumps([name, folder and str(folder), settings]), file=worker.stdin, flush=True
            )
            times[-1].append(json.loads(worker.stdout.readline()))
        words = "release {:.1f} s, now {:.1f} s, unexplained {:.1f} s"
        print(f"{name:20}", words.format(*np.array(times[-1])[:, 0]), flush=True)
    for worker in old, new:
        worker.communicate()
    return np.array(times)


def arena(sources, folder):
    times = in_turns(sources, folder, tables.available(folder))
    for index, kind in enumerate(["wall", "processor"]):
        before, now, bare = np.exp(np.log(times[:, :, index]).mean(axis=0))
        print(
            f"{kind} seconds, geometric mean: {before:.1f}; {now:.1f}, {before / now:.2f}×; "
            f"unexplained {bare:.1f}, {before / bare:.2f}×"
        )
    first = times[:, 1, 2]
    print(
        f"A provisional answer within 1 s on {(first <= 1).sum()}; the latest {first.max():.1f} s"
    )


def slow(sources, folder):
    in_turns(sources, folder, SLOW)


def limits(_, folder):
    """On a given path, the seconds until a new size or limit has its set, and its whole result."""
    times = []
    for name in tables.available(folder):
        X, y, task = table(name, folder)
        selector = ad.ANISelector(task=task, random_state=0)
        path = selector.eliminate(X, y)
        selector.fit_path(path)
        for settings in {"size": "short"}, {"max_features": 5}, {"max_features": 10}:
            offered, start = [], time.perf_counter()

            def watch(update, offered=offered):
                if update.provisional:
                    offered.append(time.perf_counter())

            clone(selector).set_params(**settings).fit_path(path, progress=watch)
            done = time.perf_counter()
            times.append([min(offered, default=done) - start, done - start])
    for what, seconds in zip(("The set", "The whole result"), np.transpose(times), strict=True):
        print(
            f"{what}: {np.median(seconds):.2f} s at the median, at most {seconds.max():.2f} s, "
            f"and within 0.2 s in {(seconds <= 0.2).sum()} of {len(seconds)}"
        )


def selected(source, X, y):
    """What `anidash select` keeps of a Parquet file, its wall time and its peak GB."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.parquet")
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_parquet(path)
        code = f"import sys; sys.path.insert(0, {source!r}); from anidash.cli import main; main()"
        printed, _, taken, peak = watched(
            [sys.executable, "-c", code, "select", path, "--target=y", "--json"]
        )
    return json.loads(printed)["keep"], taken, peak


def found(kept):
    true = sum(int(name[1:]) < 8 for name in kept)
    return f"{true} of the 8 true columns and {len(kept) - true} others"


def largest(sources, _):
    for shape in (1_000_000, 50), (500, 10_000):
        X, y = smooth(*shape)
        for label, source in zip(("release", "now"), sources, strict=True):
            kept, taken, peak = selected(source, X, y)
            print(f"{shape}, {label}: {taken:.0f} s, {peak:.1f} GB, {found(kept)}", flush=True)
    X, y = pd.DataFrame(X).add_prefix("x"), pd.Series(y)
    for peer in lasso, elimination:
        print(
            f"{peer.__name__}: {found(peer(tables.Split(X, y, X[:1], y[:1], np.arange(2))))}",
            flush=True,
        )


def growth(sources, _):
    for shape in (500, 30), (5000, 30), (500, 300):
        print("{}: {:.1f} s, {:.2f} GB".format(shape, *selected(sources[1], *smooth(*shape))[1:]))


def main():
    works = {work.__name__: work for work in (arena, slow, largest, growth, limits)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("works", nargs="*", metavar="WORK", help=f"of {', '.join(works)}")
    parser.add_argument("--data", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", RELEASE, "anidash"], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for name in given.works or works:
            works[name]((folder, str(ROOT)), given.data)


if __name__ == "__main__":
    serve() if sys.argv[1:] == ["--serve"] else main()
