"""anidash beside its peers, on the same data and cores. Run it on an idle machine.

python benchmarks/speed.py [epoch] [profile] [forest] [growth] [start]
"""

import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from profiling import line_times
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_info, threadpool_limits

import anidash as ad
from anidash.core.gains import Gains
from anidash.core.network import Architecture
from anidash.core.resampling import balanced_bootstrap
from anidash.core.training import Learners, Sample, Schedule, train

NETWORKS, EPOCHS = 21, 300
# By a line's class, and whether it is a matrix product.
STEP_PARTS = {
    ("NoisyLoss", True): "Two products for all first layers, inputs and noise",
    ("Pass", True): "Three small products for each output layer",
    ("Pass", False): "Tanh, softmax, biases and residuals",
    ("NoisyLoss", False): "Gains",
    ("Gains", False): "Gains",
    ("Adam", False): "Adam",
    ("train", False): "Adam",
}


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


def processor_seconds(*works, repeats=9):
    """The least processor time of each work on this thread. They take turns."""
    times = [
        [timeit.timeit(work, number=1, timer=time.thread_time) for work in works]
        for _ in range(repeats)
    ]
    return np.min(times, axis=0)


def led_training(direct):
    """A call that trains 21 networks on LED, and the floating-point operations that this needs."""
    data, rng = ad.load_example("led", random_state=0), np.random.default_rng(0)
    counts = balanced_bootstrap(np.arange(200), NETWORKS - 1, rng)
    inputs = np.ascontiguousarray(data.X, np.float32)
    sample = Sample(inputs, np.eye(10, dtype=np.float32)[data.y], np.ones(200), counts, counts == 0)
    schedule = Schedule(max_steps=EPOCHS, min_steps=EPOCHS, batch_rows=200)
    shape = Architecture(24, (8,), 10, direct, softmax=True)
    start = Learners.random(shape, Gains.even(NETWORKS, np.arange(24)), rng)
    # What any network must do: each weight, forwards and twice backwards, for each row.
    flops = 6 * 200 * sum(units * fan_in for units, fan_in in shape.blocks) * EPOCHS * NETWORKS
    return partial(train, start, sample, 0.1, schedule, rng), flops


def square_product():
    """A call that multiplies large float32 matrices, and its floating-point operations."""
    square = np.random.default_rng(0).standard_normal((1024, 1024), np.float32)
    return partial(np.matmul, square, square), 2 * 1024**3


def profile():
    """Where a network-epoch goes, and the rate that its matrix products alone would reach."""
    product, product_flops = square_product()
    for direct in False, True:
        work, flops = led_training(direct)
        with threadpool_limits(1):
            whole, product_time = processor_seconds(work, product)
            lines = line_times(work, Path(ad.__file__).parent / "core")
        parts = Counter()
        for (function, text), taken in lines.items():
            owner = function.partition(".")[0]
            parts[STEP_PARTS.get((owner, "matmul(" in text), "Batches and noise")] += taken
        shape, total = f"24-8-10{', direct too' if direct else ''}", sum(parts.values())
        for part, taken in parts.most_common():
            each = taken / total * whole / EPOCHS / NETWORKS
            show(f"{shape}: {part.lower()}", f"{each * 1e6:.1f} µs, {taken / total:.0%}")
        products = sum(taken for (_, text), taken in lines.items() if "matmul(" in text) / total
        rate = flops / whole / (product_flops / product_time)
        measured = f"{rate:.0%} of the matmul rate; **{rate / products:.0%}**"
        show(f"{shape}: as it is; if all but the products were free", measured)


def epoch():
    data, (product, product_flops) = ad.load_example("led", random_state=0), square_product()
    X, y = data.X.to_numpy(), data.y.to_numpy()

    def mlp(hidden):
        settings = {"batch_size": 200, "max_iter": EPOCHS, "tol": 0, "n_iter_no_change": EPOCHS}
        with warnings.catch_warnings(action="ignore"):
            MLPClassifier((hidden,), activation="tanh", **settings).fit(X, y)

    with threadpool_limits(1):
        for direct in False, True:
            work, flops = led_training(direct)
            whole, theirs, product_time = processor_seconds(work, partial(mlp, 8), product)
            ours, rate = whole / NETWORKS, flops / whole / (product_flops / product_time)
            name = f"One network-epoch on LED, 24-8-10{', direct too' if direct else ''}"
            show(
                name,
                f"{ours / EPOCHS * 1e6:.1f} µs; scikit-learn's 24-8-10 "
                f"{theirs / EPOCHS * 1e6:.0f} µs; **{theirs / ours:.1f}×**",
                "12×",
                theirs / ours >= 12,
            )
            show(name, f"**{rate:.0%}** of the matmul rate", "40%", rate >= 0.4)
        fit = partial(ad.ANIClassifier(random_state=0).fit, data.X, y)
        ours, theirs = processor_seconds(fit, partial(mlp, 16), repeats=5)
        ratio = ours / theirs
    measured = f"{ours:.2f} s, or **{ratio:.1f}** fits of `MLPClassifier`"
    show("The default fit on LED", measured, "≤ 15", ratio <= 15)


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


def start():
    command = [sys.executable, "-m", "anidash", "--help"]
    taken = seconds(lambda: subprocess.run(command, capture_output=True, check=True), 5)
    show("`anidash --help`", f"**{taken:.2f} s**", "< 0.5 s", taken < 0.5)
    code = "import anidash, sys; print(*sys.modules)"
    loaded = set(watched([sys.executable, "-c", code])[0].split())
    heavy = loaded & {"plotly", "ipywidgets", "anywidget", "voila"}
    show("Widget or plotting packages that `import anidash` loads", len(heavy), "0", not heavy)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (epoch, profile, forest, growth, start)}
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
