"""anidash beside its peers, on the same data and cores. Run it on an idle machine.

python benchmarks/speed.py [epoch] [selector] [forest] [growth] [largest] [start]
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import psutil
import pyarrow
import pyarrow.csv
from selection import PROBLEMS, boruta_support
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import anidash as ad
from anidash.core.gains import Gains
from anidash.core.network import Architecture
from anidash.core.resampling import balanced_bootstrap
from anidash.core.training import Learners, Sample, Schedule, train


def seconds(work, repeats=1):
    """The median wall time."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def show(work, measured, target="", met=None):
    verdict = "" if met is None else ": met" if met else ": MISSED"
    print(f"| {work} | {measured} | {target}{verdict} |", flush=True)


def smooth(n_rows, n_columns, seed=0):
    """Normal inputs, of which the first eight set a curved and slightly noisy boundary."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((n_rows, n_columns), np.float32)
    a, b, c, d, e, f, g, h = X[:, :8].T
    margin = np.sin(a + b) + c * d / 2 + (e**2 - 1) / 2 + (f - g + h / 2) / 2
    return X, (margin + 0.2 * rng.standard_normal(n_rows) > 0).astype(int)


def watched(command):
    """Standard output and error, wall time, and the peak GB of the command and its workers."""
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=out, stderr=err)
        while process.poll() is None:
            try:
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.02)
        elapsed = time.perf_counter() - start
        out.seek(0), err.seek(0)
        printed, progress = out.read().decode(), err.read().decode()
    if process.returncode:
        raise RuntimeError(progress)
    return printed, progress, elapsed, peak / 1e9


def epoch():
    data = ad.load_example("led", random_state=0)
    X, y, rng = data.X.to_numpy(), data.y.to_numpy(), np.random.default_rng(0)
    counts = balanced_bootstrap(np.arange(200), 20, rng)
    targets = np.eye(10, dtype=np.float32)[y]
    sample = Sample(X.astype(np.float32), targets, np.ones(200), counts, counts == 0)
    schedule = Schedule(max_steps=300, min_steps=300, batch_rows=200)

    def mlp(hidden):
        settings = {"batch_size": 200, "max_iter": 300, "tol": 0, "n_iter_no_change": 300}
        with warnings.catch_warnings(action="ignore"):
            model = MLPClassifier((hidden,), activation="tanh", **settings)
            return seconds(lambda: model.fit(X, y), 9)

    with threadpool_limits(1):
        square = rng.standard_normal((1024, 1024), np.float32)
        peak_rate = 2 * 1024**3 / seconds(lambda: square @ square, 9)
        for direct in False, True:
            shape = Architecture(24, (8,), 10, direct, softmax=True)
            start = Learners.random(shape, Gains.even(21, np.arange(24)), rng)
            ours = seconds(lambda start=start: train(start, sample, 0.1, schedule, rng), 9) / 21
            theirs = mlp(8)
            # What any network must do: each weight, forwards and twice backwards, for each row.
            flops = 6 * 200 * sum(units * fan_in for units, fan_in in shape.blocks) * 300
            show(
                f"One network-epoch on LED, 24-8-10{', direct too' if direct else ''}",
                f"{ours / 300 * 1e6:.1f} µs; scikit-learn's 24-8-10 {theirs / 300 * 1e6:.0f} µs; "
                f"**{theirs / ours:.1f}×**; {flops / ours / peak_rate:.0%} of the matmul rate",
                "12×",
                theirs / ours >= 12,
            )
        ours = seconds(lambda: ad.ANIClassifier(random_state=0).fit(data.X, y), 5)
        ratio = ours / mlp(16)
    measured = f"{ours:.2f} s, or **{ratio:.1f}** fits of `MLPClassifier`"
    show("The default fit on LED", measured, "≤ 15", ratio <= 15)


def selector():
    ratios = []
    for name in "led", "xor", "friedman1", "example3", "breast_cancer":
        case = PROBLEMS[name][0](0, None)
        ours = seconds(lambda c=case: ad.ANISelector(n_jobs=-1, random_state=0).fit(c.X, c.y))
        # Threads slow a forest down on small tables, so Boruta gets the better of its two times.
        theirs = min(seconds(lambda c=case, n=n: boruta_support(c, 0, n)) for n in (1, -1))
        ratios.append(theirs / ours)
        measured = f"{ours:.1f} s; Boruta {theirs:.1f} s; **{ratios[-1]:.1f}×**"
        show(f"`ANISelector` on {name}", measured, "> 1×", ratios[-1] > 1)
    mean = np.exp(np.log(ratios).mean())
    show("Their geometric mean", f"**{mean:.1f}×**", "3×", mean >= 3)


def forest():
    (X, y), test = smooth(40_000, 32), smooth(20_000, 32, seed=1)
    models = ad.ANIClassifier(n_jobs=-1, random_state=0), RandomForestClassifier(n_jobs=-1)
    ours, theirs = (seconds(lambda model=model: model.fit(X, y)) for model in models)
    errors = [1 - model.score(*test) for model in models]
    show(
        "`ANIClassifier` on 40,000 × 32",
        f"{ours:.1f} s and {errors[0]:.1%} error; a forest {theirs:.1f} s and {errors[1]:.1%}; "
        f"**{ours / theirs:.2f}** of its time",
        "≤ 0.5, lower error",
        ours <= theirs / 2 and errors[0] < errors[1],
    )


def one_fit(n_rows, n_columns):
    X, y = smooth(n_rows, n_columns)
    print(seconds(lambda: ad.ANIClassifier(n_jobs=-1, random_state=0).fit(X, y)))


def growth():
    def fit(*shape):
        printed, _, _, peak = watched([sys.executable, __file__, "--fit", *map(str, shape)])
        return float(printed), peak

    base, _ = fit(40_000, 32)
    for shape in (400_000, 32), (40_000, 320):
        time_taken, peak = fit(*shape)
        show(
            "`ANIClassifier` on {:,} × {}".format(*shape),
            f"{time_taken:.1f} s, **{time_taken / base:.1f}×** the time of 40,000 × 32; "
            f"{peak:.2f} GB",
            "≤ 10×, < 1 GB",
            time_taken <= 10 * base and peak < 1,
        )


def largest():
    for shape in (1_000_000, 50), (500, 10_000):
        X, y = smooth(*shape)
        columns = {f"x{j + 1}": column.round(5) for j, column in enumerate(X.T)}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            pyarrow.csv.write_csv(pyarrow.table({**columns, "target": y}), path)
            arguments = "-m", "anidash", "select", path, "--target", "target", "--json"
            printed, progress, time_taken, peak = watched([sys.executable, *arguments])
        kept = [int(name[1:]) for name in json.loads(printed)["keep"]]
        true = sum(j <= 8 for j in kept)
        show(
            "`anidash select` on {:,} × {:,}".format(*shape),
            f"{time_taken:.0f} s and **{peak:.1f} GB**; kept {true} of the 8 true columns and "
            f"{len(kept) - true} others",
            "with progress, < 4 GB",
            peak < 4 and "%" in progress,
        )


def start():
    command = [sys.executable, "-m", "anidash", "--help"]
    taken = seconds(lambda: subprocess.run(command, capture_output=True, check=True), 5)
    show("`anidash --help`", f"**{taken:.2f} s**", "< 0.5 s", taken < 0.5)
    code = "import anidash, sys; print(*sys.modules)"
    loaded = set(watched([sys.executable, "-c", code])[0].split())
    heavy = loaded & {"plotly", "ipywidgets", "anywidget", "voila"}
    show("Widget or plotting packages that `import anidash` loads", len(heavy), "0", not heavy)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (epoch, selector, forest, growth, largest, start)}
    if sys.argv[1:2] == ["--fit"]:
        one_fit(*map(int, sys.argv[2:]))
    elif set(sys.argv[1:]) - set(parts):
        sys.exit(__doc__)
    else:
        kernels = {pool.get("architecture") for pool in threadpool_info()} - {None}
        print(f"{psutil.cpu_count()} cores; BLAS kernels: {', '.join(kernels)}\n")
        print("| Work | Measured | Target |\n|---|---|---|")
        for name in sys.argv[1:] or parts:
            parts[name]()
