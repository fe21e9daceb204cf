"""Linear ANI, solved exactly: the lasso, with one gain for each column of X.

The score is the relevance σ/σ_j, which is exactly 0 for a column that is not used. Those columns
are ordered by how near they are to being used. Classes are fitted by least squares on one-hot
targets. ``anisotropic=False`` is linear NI, or ridge regression, scored by the size of the weights.
"""

import numpy as np

from anidash.core.linear import Design, Linear, effective_parameters, linear_ani, ridge
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_amount, check_choice
from anidash.parallel.progress import Reporter

PATH = np.logspace(1, -7, 25)
"""σ² over the number of columns, which is what sets the lasso's penalty."""
PATIENCE = 3


def score(job: Job, *, noise_variance: float | str = "auto", anisotropic: bool = True) -> Evidence:
    check_choice("anisotropic", anisotropic, (True, False))
    columns, rows, folds = np.unique(job.source), job.rows, list(job.make_folds())
    # No fold comes before the first, to choose its σ², so the end of its own past does.
    extra = [job.stopping_split(folds[0][0])] if job.time_ordered else []
    folds = extra + folds
    if isinstance(noise_variance, str) and noise_variance == "auto":
        path = PATH * len(columns)
    else:
        check_amount("noise_variance, unless 'auto',", noise_variance, zero=False)
        path = np.array([noise_variance], float)

    def design(mask: np.ndarray) -> Design:
        job.report(0, "Preparing linear models")
        return Design.of(rows.inputs[mask], rows.targets[mask], rows.weights[mask], job.source)

    def fit(on: Design, step: int, start: Linear | None, tolerance: float) -> Linear:
        # The solver cannot tell how far it has come, so its reports stay at one place.
        place = job.report.part(*[len(fits) / len(path)] * 2)
        return _fit(on, path[step], anisotropic, start, tolerance, place)

    whole, designs = design(np.ones(len(rows), bool)), [design(seen) for seen, _ in folds]
    held, losses = [rows.take(fold) for _, fold in folds], np.empty((0, len(folds)))
    fits: list[list[Linear]] = []
    for step in range(len(path)):
        starts = fits[-1] if fits else [None] * len(folds)
        fits.append([fit(on, step, start, 1e-2) for on, start in zip(designs, starts, strict=True)])
        errors = [
            part.weights @ np.square(model.predict(part.inputs) - part.targets).sum(axis=1)
            for model, part in zip(fits[-1], held, strict=True)
        ]
        losses = np.vstack([losses, errors])
        best = int(losses.sum(axis=1).argmin())
        if step - best >= PATIENCE and losses[-1].sum() > 1.01 * losses[best].sum():
            break

    final = fit(whole, best, fits[best][0], 1e-8)
    scores = np.zeros((2 + len(folds), len(job.problem.names)))
    scores[0, columns] = final.pull
    for row, model in zip(scores[1:], [final, *fits[best]], strict=True):
        row[columns] = model.relevance if anisotropic else whole.sizes(model.weights)
    # Each fold is scored at the σ² that the other folds would choose; in time, the earlier ones.
    totals = losses.cumsum(axis=1) if job.time_ordered else losses.sum(axis=1, keepdims=True)
    choices = list(enumerate((totals - losses).argmin(axis=0)))[len(extra) :]
    return Evidence(
        scores[1],
        scores[2 + len(extra) :],
        held_out=[(folds[i][1], fits[step][i].predict(held[i].inputs)) for i, step in choices],
        model=job.model(final.predict),
        ties=scores[0],
        details={
            "noise_variance": float(path[best]),
            "effective_parameters": effective_parameters(whole, path[best], final.relevance),
        },
        notes=[] if final.converged else [_UNFINISHED],
    )


_UNFINISHED = (
    "The lasso was stopped just short of its optimum, as happens when columns nearly repeat each "
    "other; how they share their score is arbitrary."
)


def _fit(
    design: Design,
    noise_variance: float,
    anisotropic: bool,
    start: Linear | None,
    tolerance: float,
    report: Reporter,
) -> Linear:
    if not anisotropic:
        report(0, "Fitting a linear model")
        return ridge(design, noise_variance)
    rounds = 50 if tolerance > 1e-4 else 500
    return linear_ani(
        design, noise_variance, start=start, tolerance=tolerance, max_rounds=rounds, report=report
    )
