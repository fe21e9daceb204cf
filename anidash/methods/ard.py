"""Automatic relevance determination in a Bayesian network, after Neal (1996).

Each column's weights have their own prior width, which is sampled with them. The score is the size
of the weights that leave the column, scaled in each draw to a mean square of 1, like ANI's
relevance. Further chains in the same batch each hold out a fold, which gives the error.
"""

from collections.abc import Sequence

import numpy as np

from anidash.core.bayesian import sample
from anidash.core.hmc import r_hat
from anidash.core.network import Architecture
from anidash.errors import InputError
from anidash.methods.job import Evidence, Job
from anidash.methods.options import check_choice, check_count, layer_sizes
from anidash.phrases import for_programmers, listing

MAX_INPUTS, MAX_OUTPUTS = 1000, 100
MAX_WORK = 8_000_000
"""Updates × the cost of one chain's pass, in units of one row through a small network."""
MAX_R_HAT = 1.2


def score(
    job: Job,
    *,
    levels: int = 2,
    hidden: int | Sequence[int] = (16,),
    direct: bool = False,
    n_chains: int = 4,
    n_updates: int | None = None,
    n_folds: int = 5,
) -> Evidence:
    check_choice("levels", levels, (0, 1, 2))
    check_choice("direct", direct, (True, False))
    check_count("n_chains", n_chains, 1, 64)
    check_count("n_folds", n_folds, 0, 20)
    rows = job.rows
    _check_size(len(job.source), rows.targets.shape[1])
    sizes = len(job.source), layer_sizes(hidden), rows.targets.shape[1]
    shape = Architecture(*sizes, bool(direct), job.labels is not None)
    if n_updates is None:
        cost = 9 * len(rows) * (1 + shape.n_parameters / 1000)
        n_updates = int(np.clip(MAX_WORK / cost, 300, 2000))
    check_count("n_updates", n_updates, 8)

    folds = list(job.make_folds(max(n_folds, 2))) if n_folds else []
    weights = np.array([rows.weights] * n_chains + [rows.weights * seen for seen, _ in folds])
    posterior = sample(
        shape,
        rows.inputs,
        rows.targets,
        weights,
        source=job.source,
        levels=levels,
        n_updates=n_updates,
        rng=job.rng,
        report=job.report,
    )
    networks, used = posterior.networks(slice(n_chains)), np.unique(job.source)
    squares = job.totals(np.square(networks.input_weights).mean(axis=1))
    draws = np.sqrt(squares / squares[:, used].mean(axis=1, keepdims=True))
    disagreement = r_hat(draws.reshape(-1, n_chains, draws.shape[1]))
    acceptance = float(posterior.acceptance[:n_chains].mean())
    held_out = []
    for i, (_, fold) in enumerate(folds, start=n_chains):
        job.report(1, "Predicting held-out rows")
        held_out.append((fold, posterior.networks(slice(i, i + 1)).predict_mean(rows.inputs[fold])))
    return Evidence(
        draws.mean(axis=0),
        draws,
        held_out,
        model=job.model(networks.predict_mean),
        notes=_notes(job, disagreement, acceptance),
        details={"acceptance_rate": acceptance, "r_hat": float(disagreement[used].max())},
    )


def _check_size(n_inputs: int, n_outputs: int) -> None:
    if n_inputs > MAX_INPUTS:
        raise InputError(
            f"'ard' takes at most {MAX_INPUTS:,} inputs once encoded, and this table has "
            f"{n_inputs:,}; keep the best columns of 'forest' or 'lasso' first."
        )
    if n_outputs > MAX_OUTPUTS:
        raise InputError(
            f"'ard' takes at most {MAX_OUTPUTS} classes or targets, and this table has "
            f"{n_outputs:,}; use another method."
        )


def _notes(job: Job, disagreement: np.ndarray, acceptance: float) -> list[str]:
    notes = []
    worst = [j for j in np.argsort(-disagreement) if disagreement[j] > MAX_R_HAT]
    if worst:
        names = listing([job.problem.names[j] for j in worst], most=3)
        notes.append(
            f"The chains disagree on {names} (R-hat up to {disagreement.max():.2f}), so those "
            f"scores are rough.{for_programmers(' Raise n_updates.')}"
        )
    if acceptance < 0.4:
        notes.append(
            f"Only {acceptance:.0%} of the sampler's moves were accepted, so it explored little."
            + for_programmers(" Raise n_updates.")
        )
    return notes
