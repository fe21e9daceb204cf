"""Optimal Cell Damage, after Cibas and others (1996): what cutting an input would add to the error.

The score is ½ Σ H_ww · w² over the weights that leave the input, where H is the Gauss–Newton
approximation to the Hessian of the mean training loss. It leaves out the first-order term, and so
assumes that the network is at a minimum.

The source cuts inputs and retrains in turn. Here all inputs are scored in one pass.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from anidash.core.ordinary import Perceptron, Rows
from anidash.methods.job import Evidence, Job
from anidash.methods.restarts import Training, evidence, reading_reports, train_restarts
from anidash.parallel.progress import SILENT, Reporter
from anidash.phrases import for_programmers

OPTIONS = list(Training.__dataclass_fields__)


def score(job: Job, **training: Any) -> Evidence:
    restarts = train_restarts(job, Training(**training))
    replicates = []
    for restart, report in zip(restarts, reading_reports(job, len(restarts)), strict=True):
        assert isinstance(restart.network, Perceptron)
        diagonal = gauss_newton(restart.network, job.rows.take(restart.training), report)
        replicates.append(
            job.totals(0.5 * (diagonal * restart.network.input_weights**2).sum(axis=0))
        )
    found = evidence(job, restarts, np.array(replicates))
    if short := sum(not restart.at_minimum for restart in restarts):
        note = (
            f"OCD assumes a minimum of the training error, and {short} of {len(restarts)} networks "
            "stopped short of one, so its scores are rough."
            + for_programmers(
                " To reach one, set early_stopping=False and raise iterations or weight_decay."
            )
        )
        return replace(found, notes=[note])
    return found


def gauss_newton(network: Perceptron, rows: Rows, report: Reporter = SILENT) -> np.ndarray:
    """The diagonal for the input weights, (entry unit, input)."""
    diagonal = np.zeros(network.input_weights.shape)
    step = max(4096 // rows.targets.shape[1], 16)
    for start in range(0, len(rows), step):
        report(start / len(rows), "Measuring curvature")
        part = rows.take(slice(start, start + step))
        predictions, slopes = network.entry_jacobian(part.inputs @ network.input_weights.T)
        if network.softmax:
            # Cross-entropy's curvature along a change of the logits is that change's variance.
            chances = predictions.T[:, :, None]
            slopes = np.sqrt(chances) * (slopes - (chances * slopes).sum(axis=0))
        diagonal += (np.square(slopes).sum(axis=0).T * part.weights) @ np.square(part.inputs)
    return diagonal / rows.weights.sum()
