"""Geometrical variable selection (Rossi 1997): an input matters if the boundary faces along it.

A class's score is the mean of |n_i|, over points on its boundaries, of the unit normal n. The paper
asks for a surface integral and gives no estimator. A mean over points found between random rows
weighs the boundary by the data around it, not by its area. ``points="examples"`` reconstructs
Rossi's earlier method, of which the paper says only that it used rows near the boundary.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.boundary import Classifier, Surface, class_means, cross, nearest_rows, surface
from anidash.core.ordinary import Committee
from anidash.data.cells import to_numbers
from anidash.errors import InputError
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_choice, check_count
from anidash.methods.probe import Probe
from anidash.methods.ranking import Boundary
from anidash.methods.restarts import Training, evidence, reading_reports, train_restarts
from anidash.parallel.progress import Reporter
from anidash.phrases import listing

OPTIONS = list(Training.__dataclass_fields__)
MAX_CELLS = 2_000_000
MAX_ROWS = 20_000
"""Rows between which to look for the boundary."""
N_BATCHES = 5


def score(
    job: Job,
    *,
    network: str = "mlp",
    model: Any = None,
    points: str = "boundary",
    n_points: int = 1000,
    **training: Any,
) -> Evidence:
    check_choice("network", network, ("mlp", "rbf", "wavelet"))
    check_choice("points", points, ("boundary", "examples"))
    check_count("n_points", n_points, N_BATCHES, 100_000)
    n_points = min(n_points, max(MAX_CELLS // len(job.source), N_BATCHES))
    if model is not None:
        if training or network != "mlp":
            raise InputError(
                f"model= is already trained, so {listing(training or ['network'])} cannot apply; "
                "leave out one or the other."
            )
        return _read_model(job, model, points, n_points)

    restarts = train_restarts(job, Training(**training), network)
    networks = tuple(restart.network for restart in restarts)
    # The last surface, which is the one drawn, is that of the model that is returned.
    classifiers: list[Classifier] = [*networks]
    if len(networks) > 1:
        classifiers.append(Committee(networks))
    surfaces = [
        _search(job, classifier, job.rows.inputs, points, n_points, report)
        for classifier, report in zip(
            classifiers, reading_reports(job, len(classifiers)), strict=True
        )
    ]
    sizes = [job.lengths(found.normals) for found in surfaces[: len(networks)]]
    read = _summarise(job, sizes, surfaces)
    return replace(
        evidence(job, restarts, read.scores[None]),
        replicates=read.replicates,
        class_scores=read.class_scores,
        notes=read.notes,
        boundary=_boundary(job, surfaces[-1]),
    )


def _read_model(job: Job, model: Any, points: str, n_points: int) -> Evidence:
    probe = Probe(job, model)
    found = _search(job, probe, probe.inputs, points, n_points, job.report, probe.movable)
    batches = [
        Surface(found.points[part], found.normals[part], found.pairs[part])
        for part in (slice(i, None, N_BATCHES) for i in range(N_BATCHES))
    ]
    read = _summarise(job, [np.abs(batch.normals) for batch in batches], batches)
    note = "There is no held-out error, because the model may have been trained on these rows."
    return replace(read, model=model, notes=[*read.notes, note], boundary=probe.boundary(found))


def _search(
    job: Job,
    classifier: Classifier,
    inputs: np.ndarray,
    points: str,
    n_points: int,
    report: Reporter,
    movable: np.ndarray | bool = True,
) -> Surface:
    rows = job.rng.permutation(len(inputs))[:MAX_ROWS]
    inputs, weights = inputs[rows], job.rows.weights[rows]
    report(0, "Finding the boundary")
    outputs = classifier.outputs(inputs)
    if points == "boundary":
        predicted = outputs.argmax(axis=1)
        found, pairs = cross(
            classifier.outputs, inputs, predicted, weights, n_points, job.rng, movable, report
        )
    else:
        near, pairs = nearest_rows(outputs, min(n_points, max(len(rows) // 5, N_BATCHES)))
        if np.ptp(weights) > 0:
            drawn = job.rng.choice(len(near), len(near), p=weights[near] / weights[near].sum())
            near, pairs = near[drawn], pairs[drawn]
        found = inputs[near].astype(float)
    return surface(classifier, found, pairs, outputs.shape[1])


def _summarise(job: Job, sizes: list[np.ndarray], surfaces: list[Surface]) -> Evidence:
    """Average over each class's points, then over classes, then over the replicates."""
    classes = np.asarray(job.problem.target.classes)
    means = np.ma.masked_invalid(
        [
            class_means(size, found.pairs, len(classes))
            for size, found in zip(sizes, surfaces, strict=False)
        ]
    )
    replicates, by_class = (
        np.ma.compress_rows(means.mean(axis=1)),
        means.mean(axis=0).filled(np.nan),
    )
    if not len(replicates):
        note = "The classifier has no boundary among these rows, so every score is 0."
        return Evidence(np.zeros(means.shape[2]), notes=[note])
    absent = classes[np.isnan(by_class[:, 0])]
    notes = [f"No boundary was found for the classes {listing(absent)}, so the scores ignore them."]
    return Evidence(
        replicates.mean(axis=0),
        replicates,
        class_scores=by_class,
        notes=notes if len(absent) else [],
    )


def _boundary(job: Job, found: Surface) -> Boundary | None:
    if not len(found.points):
        return None
    encoder = job.problem.encoder
    columns = np.flatnonzero(np.array(encoder.kinds) == "number")
    encoded = np.searchsorted(job.source, columns)
    names = job.problem.frame.columns[columns]
    points = found.points[:, encoded]
    for place, column in enumerate(columns.tolist()):
        points[:, place] = _own_units(job, column, points[:, place])
    return Boundary(
        pd.DataFrame(points, columns=names),
        pd.DataFrame(found.normals[:, encoded], columns=names),
        pd.Series(encoder.scale[columns], names),
        np.asarray(job.problem.target.classes)[found.pairs],
    )


def _own_units(job: Job, column: int, encoded: np.ndarray) -> np.ndarray:
    """Undo the scaling by interpolating between the rows, since it bends in the far tails."""
    job.report(1, "Placing the boundary")
    numbers = to_numbers(job.problem.frame.iloc[:, column])[job.kept]
    scaled = job.rows.inputs[:, np.searchsorted(job.source, column)]
    known = np.isfinite(numbers)
    if not known.any():
        return np.full(len(encoded), np.nan)
    return np.interp(encoded, np.sort(scaled[known]), np.sort(numbers[known]))
