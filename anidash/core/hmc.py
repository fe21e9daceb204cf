"""Hamiltonian Monte Carlo for a batch of chains, and a test of whether they agree."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

TARGET_ACCEPTANCE = 0.8

Potential = Callable[[np.ndarray, bool], tuple[np.ndarray | None, np.ndarray]]
"""From positions (chain, coordinate): the energy (chain,) if asked for, and its gradient."""


@dataclass
class Chains:
    """Positions and momenta, (chain, coordinate), and each chain's step size.

    ``position`` is changed in place, so a potential may read it through views.
    """

    position: np.ndarray
    momentum: np.ndarray
    step: np.ndarray

    @classmethod
    def at(cls, position: np.ndarray, step: float, rng: np.random.Generator) -> "Chains":
        momentum = rng.standard_normal(position.shape).astype(position.dtype)
        return cls(position, momentum, np.full(len(position), step))

    def move(
        self,
        potential: Potential,
        scales: np.ndarray,
        n_leaps: int,
        persistence: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Make one Metropolis-corrected trajectory, and return each chain's chance of acceptance.

        ``scales`` multiplies the step of each coordinate, and must not depend on the position.
        A share ``persistence`` of the momentum is kept, so that short trajectories add up to a
        long one while other variables are updated between them (Horowitz 1991).
        """
        position, dtype = self.position, self.position.dtype
        fresh = rng.standard_normal(position.shape, dtype)
        self.momentum = persistence * self.momentum + (1 - persistence**2) ** 0.5 * fresh
        # A varying step keeps a trajectory from resonating with the potential.
        jitter = rng.uniform(0.7, 1.2, len(position))
        steps = ((self.step * jitter)[:, None] * scales).astype(dtype)
        start, squares = position.copy(), np.square(steps)
        # A trajectory that overflows has an energy that is not finite, and is rejected.
        with np.errstate(all="ignore"):
            before, gradient = potential(position, True)
            velocity = steps * self.momentum - 0.5 * squares * gradient
            for _ in range(n_leaps - 1):
                position += velocity
                gradient = potential(position, False)[1]
                gradient *= squares
                velocity -= gradient
            position += velocity
            after, gradient = potential(position, True)
            momentum = (velocity - 0.5 * squares * gradient) / steps
            assert before is not None and after is not None
            kinetic = 0.5 * (np.square(momentum) - np.square(self.momentum)).sum(axis=1)
            chance = np.nan_to_num(np.exp(np.minimum(before - after - kinetic, 0)))
        rejected = (rng.random(len(position)) >= chance)[:, None]
        np.copyto(position, start, where=rejected)
        self.momentum = np.where(rejected, -self.momentum, momentum)
        return chance

    def tune(self, chance: np.ndarray, rate: float) -> None:
        """Move the step sizes toward the target acceptance. Draws made meanwhile are not valid."""
        self.step *= np.exp(rate * (chance - TARGET_ACCEPTANCE))


def r_hat(draws: np.ndarray) -> np.ndarray:
    """Gelman and Rubin's split R-hat of (draw, chain, ...): near 1 when the chains agree."""
    half = len(draws) // 2
    halves = np.concatenate([draws[:half], draws[-half:]], axis=1).astype(float)
    within = halves.var(axis=0, ddof=1).mean(axis=0)
    between = halves.mean(axis=0).var(axis=0, ddof=1)
    return np.sqrt((half - 1) / half + between / np.maximum(within, 1e-30))
