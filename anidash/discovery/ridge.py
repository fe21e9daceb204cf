"""What is left of a column once all the others have predicted it, by ridge regression.

One decomposition of the whole table serves every column. With M = λ(CCᵀ + λ)⁻¹ for all curves C,
Woodbury's identity leaves out a block B: M₋ = M + MB(λ − BᵀMB)⁻¹BᵀM. Each curve takes the penalty
that generalised cross-validation likes best.
"""

from dataclasses import dataclass

import numpy as np

PENALTIES = np.geomspace(1e-3, 1e3, 9)
"""For curves of length 1: from nearly least squares to nearly no fit."""


@dataclass(frozen=True)
class Ridge:
    axes: np.ndarray
    squares: np.ndarray
    """The eigenvectors (row, axis) and the eigenvalues of CCᵀ."""
    freedom: int
    """The dimensions in which the curves could lie."""

    @classmethod
    def of(cls, curves: np.ndarray, freedom: int) -> "Ridge":
        tall, curves = curves.shape[0] > curves.shape[1], curves.astype(float)
        squares, axes = np.linalg.eigh(curves.T @ curves if tall else curves @ curves.T)
        real = squares > 1e-8
        squares, axes = squares[real], axes[:, real]
        return cls(curves @ (axes / np.sqrt(squares)) if tall else axes, squares, freedom)

    def residuals(self, wanted: np.ndarray, barred: np.ndarray) -> np.ndarray:
        """Of ``wanted``, regressed on the table's curves less those of ``barred``."""
        along, block = self.axes.T @ wanted, self.axes.T @ barred
        if block.shape[1] > len(block):
            block = np.transpose(np.linalg.qr(block.T, mode="r"))
        beyond = wanted - self.axes @ along
        trials, scores = [], []
        for penalty in PENALTIES:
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
