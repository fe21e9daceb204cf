"""The built-in problems: the ANI paper's, a few classics, and scikit-learn's real tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from anidash.errors import InputError

Sample = tuple[np.ndarray, np.ndarray]
Generator = np.random.Generator


@dataclass(frozen=True)
class ExampleData:
    """Training and test rows, and what is known about them.

    ``relevant`` names the columns that the target depends on, and ``floor`` is the lowest possible
    test error: a share of rows for classes, else squared error summed over targets. Each is None
    where it is unknown.
    """

    name: str
    task: str
    X: pd.DataFrame
    y: pd.Series | pd.DataFrame
    X_test: pd.DataFrame
    y_test: pd.Series | pd.DataFrame
    relevant: list[str] | None
    floor: float | None


@dataclass(frozen=True)
class Example:
    """A generator of (signal inputs, target), with the sizes it has by default."""

    title: str
    task: str
    draw: Callable[[Generator, int], Sample]
    n_rows: int
    floor: float
    n_noise: int = 0
    noise: Callable[[Generator, tuple[int, int]], np.ndarray] = Generator.standard_normal
    relevant: slice | None = None
    n_test: int = 5000


@dataclass(frozen=True)
class RealTable:
    """A table that ships with scikit-learn."""

    title: str
    task: str
    load: Callable[..., tuple[pd.DataFrame, pd.Series]]


LED_DIGITS = "1111110 0110000 1101101 1111001 0110011 1011011 1011111 1110000 1111111 1111011"
LED_SEGMENTS = np.array([[int(bit) for bit in digit] for digit in LED_DIGITS.split()])


def arm_position(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Where the robot's hand is for two joint angles; the last axis holds its two coordinates."""
    hand = 2 * np.exp(1j * first) + 1.3 * np.exp(1j * (first + second))
    return np.stack([hand.real, hand.imag], axis=-1)


def _equal_classes(rng: Generator, n: int, count: int) -> np.ndarray:
    return rng.permutation(np.arange(n) % count)


def _arm(rng: Generator, n: int) -> Sample:
    first = rng.choice([-1, 1], n) * rng.uniform(0.453, 1.932, n)
    angles = np.column_stack([first, rng.uniform(0.534, 3.142, n)])
    copies = angles + rng.normal(0, 0.02, (n, 2))
    return np.hstack([angles, copies]), arm_position(*angles.T) + rng.normal(0, 0.05, (n, 2))


def _led(rng: Generator, n: int) -> Sample:
    digits = _equal_classes(rng, n, 10)
    return (LED_SEGMENTS[digits] ^ (rng.random((n, 7)) < 0.1)) - 0.5, digits


def _coins(rng: Generator, shape: tuple[int, int]) -> np.ndarray:
    return rng.integers(0, 2, shape) - 0.5


def _two_gaussians(rng: Generator, n: int, reverse: bool) -> Sample:
    j = np.arange(1, 11)
    inputs, classes = rng.standard_normal((n, 10)), _equal_classes(rng, n, 2)
    shifted = inputs * j**-0.25 + np.sqrt(11 - j if reverse else j) / 2
    return np.where(classes[:, None] == 1, shifted, inputs), classes


def _threshold(rng: Generator, n: int, power: int, decay: int, limit: float) -> Sample:
    inputs = rng.standard_normal((n, 10))
    return inputs, ((inputs**power / np.arange(1, 11) ** decay).sum(axis=1) > limit).astype(int)


def _waveform(rng: Generator, n: int) -> Sample:
    waves = np.maximum(6 - np.abs(np.arange(1, 22) - np.array([[7], [15], [11]])), 0)
    classes, mix = _equal_classes(rng, n, 3), rng.random((n, 1))
    first, second = waves[[0, 0, 1]][classes], waves[[1, 2, 2]][classes]
    return mix * first + (1 - mix) * second + rng.standard_normal((n, 21)), classes


def _step(rng: Generator, n: int) -> Sample:
    inputs = rng.uniform(-1, 1, (n, 1))
    return inputs, (inputs[:, 0] > 0) + rng.normal(0, 0.1, n)


def _toy(rng: Generator, n: int) -> Sample:
    signal = rng.standard_normal((n, 1))
    return signal, ((np.abs(signal[:, 0]) < 0.7) ^ (rng.random(n) < 0.05)).astype(int)


def _xor(rng: Generator, n: int) -> Sample:
    inputs = rng.standard_normal((n, 2))
    return inputs, (inputs[:, 0] * inputs[:, 1] < 0).astype(int)


def _friedman(rng: Generator, n: int) -> Sample:
    return datasets.make_friedman1(n, 5, noise=1.0, random_state=int(rng.integers(2**32)))


CLASSES, VALUES = "classification", "regression"

EXAMPLES: dict[str, Example | RealTable] = {
    "led": Example("LED display", CLASSES, _led, 200, 0.26, 17, _coins),
    "arm": Example("Robot arm", VALUES, _arm, 200, 5e-3, 2, relevant=slice(2), n_test=10_000),
    "toy": Example("2-D toy: a stripe", CLASSES, _toy, 120, 0.05, 1),
    "xor": Example("XOR", CLASSES, _xor, 400, 0.0, 18),
    "friedman1": Example("Friedman #1", VALUES, _friedman, 500, 1.0, 45, Generator.random),
    "example1": Example(
        "Example 1: later inputs matter more",
        CLASSES,
        partial(_two_gaussians, reverse=False),
        200,
        0.0074,
    ),
    "example2": Example(
        "Example 2: means against variances",
        CLASSES,
        partial(_two_gaussians, reverse=True),
        200,
        0.0108,
    ),
    "example3": Example(
        "Example 3: an ellipsoid", CLASSES, partial(_threshold, power=2, decay=1, limit=2.5), 200, 0
    ),
    "example4": Example(
        "Example 4: a sphere", CLASSES, partial(_threshold, power=2, decay=0, limit=9.8), 500, 0
    ),
    "example5": Example(
        "Example 5: a plane", CLASSES, partial(_threshold, power=1, decay=0, limit=0), 200, 0
    ),
    # All three waves are zero at the first and the last input.
    "waveform": Example("Waveform", CLASSES, _waveform, 300, 0.133, relevant=slice(1, 20)),
    "step": Example("Step function", VALUES, _step, 10, 0.01),
    "breast_cancer": RealTable("Breast cancer (real)", CLASSES, datasets.load_breast_cancer),
    "wine": RealTable("Wine (real)", CLASSES, datasets.load_wine),
    "diabetes": RealTable("Diabetes (real)", VALUES, partial(datasets.load_diabetes, scaled=False)),
}


def load_example(
    name: str,
    *,
    n_rows: int | None = None,
    n_noise: int | None = None,
    random_state: int | None = None,
) -> ExampleData:
    """Draw a built-in problem, or split a bundled real table 70/30.

    ``n_rows`` sets the number of training rows, and ``n_noise`` the number of useless inputs that
    follow the others. On a real table those are shuffled copies of its columns.

    >>> load_example("led", random_state=0).X.shape
    (200, 24)
    """
    if name not in EXAMPLES:
        raise InputError(f"There is no example {name!r}; choose from {', '.join(EXAMPLES)}.")
    for setting, value, lowest in (
        ("n_rows", n_rows, 2),
        ("n_noise", n_noise, 0),
        ("random_state", random_state, 0),
    ):
        if value is not None and (not isinstance(value, Integral) or value < lowest):
            raise InputError(f"{setting} must be None or a whole number, at least {lowest}.")
    example, rng = EXAMPLES[name], np.random.default_rng(random_state)
    if isinstance(example, RealTable):
        return _split(name, example, n_rows, n_noise or 0, rng)

    n_noise = example.n_noise if n_noise is None else n_noise
    parts = []
    # One stream each, so that more rows or noise inputs leave the rest of the problem as it was.
    for size, stream in zip((n_rows or example.n_rows, example.n_test), rng.spawn(2), strict=True):
        signal, target = example.draw(stream, size)
        inputs = np.hstack([signal, example.noise(stream, (n_noise, size)).T])
        parts += [_named(inputs, "x"), _named(target, "y")]
    relevant = list(parts[0].columns[: signal.shape[1]][example.relevant or slice(None)])
    X, y, X_test, y_test = parts
    return ExampleData(name, example.task, X, y, X_test, y_test, relevant, float(example.floor))


def whole_table(name: str) -> pd.DataFrame:
    """An example with its target last. A real table has all its rows, in their own order."""
    data = load_example(name, random_state=0)
    if isinstance(EXAMPLES[name], RealTable):
        return pd.concat([data.X.join(data.y), data.X_test.join(data.y_test)]).sort_index()
    return data.X.join(data.y)


def _named(values: np.ndarray, letter: str) -> pd.DataFrame | pd.Series:
    if values.ndim == 1:
        return pd.Series(values, name="target")
    return pd.DataFrame(values, columns=[f"{letter}{j + 1}" for j in range(values.shape[1])])


def _split(
    name: str, table: RealTable, n_rows: int | None, n_noise: int, rng: Generator
) -> ExampleData:
    inputs, target = table.load(return_X_y=True, as_frame=True)
    seed = int(rng.integers(2**32))
    copies = {
        f"shuffled {j + 1}": rng.permutation(inputs.iloc[:, j % inputs.shape[1]])
        for j in range(n_noise)
    }
    X, X_test, y, y_test = train_test_split(
        pd.concat([inputs, pd.DataFrame(copies, index=inputs.index)], axis=1),
        target,
        test_size=0.3,
        stratify=target if table.task == CLASSES else None,
        random_state=seed,
    )
    if n_rows is not None and n_rows > len(X):
        raise InputError(f"{name} has {len(X)} training rows; ask for no more than that.")
    return ExampleData(
        name, table.task, X.iloc[:n_rows], y.iloc[:n_rows], X_test, y_test, None, None
    )
