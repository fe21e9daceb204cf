"""Ridge regression at every penalty, from one eigendecomposition of the Gram matrix.

With XᵀX = V diag(s) Vᵀ, the penalty λ shrinks the fit along each axis by s / (s + λ). The sum of
those factors is the fit's degrees of freedom, df. Designs and targets are centred, and their rows
are multiplied by the roots of weights that sum to 1.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from anidash.stats.basis import MIN_LENGTH

PENALTIES = np.logspace(-9, 2, 23)
"""Per row, for inputs of unit variance. The low end is for spectra, whose columns nearly repeat."""
ROWS_FOR_MEAN_LEVERAGE = 8
"""With this many rows an input, every row may be given the mean leverage, which costs nothing."""
GCV_INFLATION = 1.4
"""Times the degrees of freedom, since plain generalised cross-validation smooths too little."""
BLOCK_PENALTIES = np.geomspace(1e-3, 1e3, 9)
"""For curves of length 1: from nearly least squares to nearly no fit."""


@dataclass(frozen=True)
class Ridge:
    squares: np.ndarray
    axes: np.ndarray
    """The eigenvalues s that are not rounding, and their (input, axis) eigenvectors V."""
    penalties: np.ndarray

    @classmethod
    def of(cls, gram: np.ndarray, penalties: np.ndarray) -> "Ridge":
        squares, axes = np.linalg.eigh(gram)
        real = squares > 1e-13 * squares.max(initial=1e-30)
        return cls(squares[real], axes[:, real], penalties)

    @cached_property
    def shrinkage(self) -> np.ndarray:
        """(axis, penalty)."""
        return self.squares[:, None] / (self.squares[:, None] + self.penalties)

    def spare_share(self, n_rows: int, inflation: float = 1.0, intercept: int = 1) -> np.ndarray:
        """(penalty,): 1 − df / n, with the degrees of freedom inflated."""
        return np.maximum(1 - inflation * (intercept + self.shrinkage.sum(axis=0)) / n_rows, 1e-3)

    def gcv(self, covariances: np.ndarray, totals: np.ndarray, spare: np.ndarray) -> np.ndarray:
        """(output, penalty): the generalised cross-validation error, RSS / (1 − df / n)².

        ``covariances`` is Xᵀy, and ``totals`` has each output's yᵀy.
        """
        along = np.square(self.axes.T @ covariances) / self.squares[:, None]
        explained = along.T @ (self.shrinkage * (2 - self.shrinkage))
        return (totals[:, None] - explained) / np.square(spare)

    def weights(self, covariances: np.ndarray, best: np.ndarray | int) -> np.ndarray:
        """(input, output), at the place in ``penalties`` that is given for each output, or for
        all."""
        return self.axes @ (
            self.axes.T @ covariances / (self.squares[:, None] + self.penalties[best])
        )


def leave_one_out(
    design: np.ndarray, wanted: np.ndarray, share: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The weights at the best penalty, and each row's prediction had it been left out."""
    n_rows, n_inputs = design.shape
    tall = n_rows >= n_inputs
    ridge = Ridge.of(design.T @ design if tall else design @ design.T, PENALTIES)
    if n_rows > ROWS_FOR_MEAN_LEVERAGE * n_inputs:
        covariances, spare = design.T @ wanted, ridge.spare_share(n_rows)
        errors = ridge.gcv(covariances, np.square(wanted).sum(axis=0), spare)
        best = int(errors.sum(axis=0).argmin())
        weights = ridge.weights(covariances, best)
        return weights, wanted - (wanted - design @ weights) / spare[best]
    basis = design @ (ridge.axes / np.sqrt(ridge.squares)) if tall else ridge.axes
    along = basis.T @ wanted
    # Leaving a row out divides its residual by 1 − h, where h is its leverage.
    spare = np.maximum(1 - share[:, None] - np.square(basis) @ ridge.shrinkage, 1e-9)
    shrunk = ridge.shrinkage[:, :, None] * along[:, None]
    fitted = basis @ shrunk.reshape(len(along), spare.shape[1] * wanted.shape[1])
    misses = wanted[:, None] - fitted.reshape(*spare.shape, -1)
    best = int((np.einsum("npk,npk->np", misses, misses) / np.square(spare)).sum(axis=0).argmin())
    weights = design.T @ (basis @ (along / (ridge.squares + ridge.penalties[best])[:, None]))
    return weights, wanted - misses[:, best] / spare[:, best, None]


@dataclass(frozen=True)
class LeaveBlockOut:
    """Regresses some curves on all of a table's curves C but a block B, from one decomposition.

    With M = λ(CCᵀ + λ)⁻¹, Woodbury's identity leaves B out: M₋ = M + MB(λ − BᵀMB)⁻¹BᵀM. Each curve
    takes the penalty with the lowest generalised cross-validation error.
    """

    axes: np.ndarray
    squares: np.ndarray
    """The eigenvectors (row, axis) and the eigenvalues of CCᵀ."""
    freedom: int
    """The dimensions in which the curves could lie."""

    @classmethod
    def of(cls, curves: np.ndarray, freedom: int) -> "LeaveBlockOut":
        tall, curves = curves.shape[0] > curves.shape[1], curves.astype(float)
        ridge = Ridge.of(curves.T @ curves if tall else curves @ curves.T, BLOCK_PENALTIES)
        real = ridge.squares > MIN_LENGTH**2
        squares, axes = ridge.squares[real], ridge.axes[:, real]
        return cls(curves @ (axes / np.sqrt(squares)) if tall else axes, squares, freedom)

    def residuals(self, wanted: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """Of ``wanted``, regressed on the table's curves less those of ``barred``."""
        along, block = self.axes.T @ wanted, self.axes.T @ barred
        if block.shape[1] > len(block):
            block = np.transpose(np.linalg.qr(block.T, mode="r"))
        beyond = wanted - self.axes @ along
        trials, scores = [], []
        for penalty in BLOCK_PENALTIES:
            inverse = 1 / (self.squares + penalty)[:, None]
            scaled = inverse * block
            solved = np.linalg.solve(np.eye(block.shape[1]) - block.T @ scaled, scaled.T)
            trials.append(penalty * (inverse * along + scaled @ (solved @ along)))
            trace = penalty * (inverse.sum() + np.vdot(solved.T, scaled))
            trace += max(self.freedom - len(block), 0)
            squares = np.square(trials[-1]).sum(axis=0) + np.square(beyond).sum(axis=0)
            scores.append(squares / trace**2)
        best = np.argmin(scores, axis=0)
        return beyond + self.axes @ np.array(trials)[best, :, np.arange(len(best))].T
