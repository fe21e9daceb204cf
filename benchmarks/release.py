"""A default selection's time beside the first release's, in turns. Run it on an idle machine.

    python benchmarks/release.py [arena] [largest] [growth] [--data FOLDER]

The release's source comes from this repository's history, and needs chardet.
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
from speed import smooth, watched

import anidash as ad

RELEASE = "c6f514a"
ROOT = Path(__file__).parents[1]


def serve():
    """Fit each table that is named on standard input, with whichever anidash was imported."""
    for line in sys.stdin:
        name, folder = json.loads(line)
        case, offered = tables.split(name, 0, folder and Path(folder)), []
        start, busy = time.perf_counter(), time.process_time()

        def watch(update, offered=offered, start=start):
            if getattr(update, "provisional", None):
                offered.append(time.perf_counter() - start)

        ad.ANISelector(task=case.task, random_state=0).fit(case.X, case.y, progress=watch)
        first = min(offered, default=np.inf)
        times = time.perf_counter() - start, time.process_time() - busy, first
        print(json.dumps(times), flush=True)


def arena(sources, folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, __file__, "--serve"]
    workers = [
        subprocess.Popen(command, env=os.environ | {"PYTHONPATH": own}, **pipes) for own in sources
    ]
    times = []
    for name in tables.available(folder):
        for worker in workers:
            print(json.dumps([name, folder and str(folder)]), file=worker.stdin, flush=True)
            times.append(json.loads(worker.stdout.readline()))
        print(f"{name:18} release {times[-2][0]:.1f} s, now {times[-1][0]:.1f} s", flush=True)
    for worker in workers:
        worker.communicate()
    old, new = np.array(times[::2]), np.array(times[1::2])
    for index, kind in enumerate(["wall", "processor"]):
        before, now = (np.exp(np.log(own[:, index]).mean()) for own in (old, new))
        print(f"{kind} seconds, geometric mean: {before:.1f} and {now:.1f}, {before / now:.2f}×")
    in_time = (new[:, 2] <= np.maximum(3, new[:, 0] / 5)).sum()
    print(f"Provisional answer in time on {in_time} tables; at the latest {new[:, 2].max():.1f} s")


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
    works = {work.__name__: work for work in (arena, largest, growth)}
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
