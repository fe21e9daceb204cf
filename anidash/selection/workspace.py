"""The columns that a selection may choose from, with the resamples that it is judged on."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import stats

from anidash.core.gains import Gains
from anidash.core.network import Architecture
from anidash.core.path import Stage, Trainer, sharpen, squared_distance
from anidash.core.progress import SILENT, Reporter
from anidash.core.resampling import balanced_bootstrap, mean_where, standard_error
from anidash.core.training import Learners
from anidash.selection import association


@dataclass(frozen=True)
class Workspace:
    trainer: Trainer
    source: np.ndarray
    """(input,): the column, counted within this workspace, that each input encodes."""
    positions: np.ndarray
    """(column,): where each column is in X."""
    forced: np.ndarray
    """(column,): whether the user keeps it whatever happens."""
    units: np.ndarray
    """(row,): a code that rows share if they may be correlated."""
    template: Architecture
    """The networks' shape, but for their number of inputs."""
    n_columns: int
    """Of X."""
    team: int
    """How many neighbouring networks share a fold."""
    _bases: list[association.Bases] = field(default_factory=list, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.positions)

    def untrained(self, rng: np.random.Generator, live: np.ndarray | None = None) -> Learners:
        """A network for each replicate, on its team's ``live`` columns or else on all."""
        count = self.trainer.sample.counts.shape[1]
        shape = replace(self.template, n_inputs=len(self.source))
        learners = Learners.random(shape, Gains.even(count, self.source), rng)
        if live is None:
            return learners
        live, weights = live.repeat(self.team, axis=0), learners.networks.input_weights
        weights *= live[:, None, self.source] * np.sqrt(len(self) / live[0].sum())
        return replace(learners, gains=Gains(live.astype(np.float32), self.source, live))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From a value for each column here to one for each column of X, with 0 for the others."""
        result = np.zeros(self.n_columns, values.dtype)
        result[self.positions] = values
        return result

    def gather(self, values: np.ndarray) -> np.ndarray:
        return values[self.positions]

    def reporter(self, report: Reporter) -> Reporter:
        """``report``, for training that gives the relevance of the columns here only."""
        return report.translated(self.spread)

    def by_team(self, values: np.ndarray) -> np.ndarray:
        """From (network, column) to each team's mean, (team, column)."""
        return values.reshape(-1, self.team, values.shape[1]).mean(axis=1)

    def bootstrapped(self, n_bootstrap: int, rng: np.random.Generator) -> "Workspace":
        """The same rows and columns, with the estimators' resamples in place of folds."""
        counts = balanced_bootstrap(self.units, n_bootstrap, rng)
        sample = replace(self.trainer.sample, counts=counts, held_out=counts == 0)
        return replace(self, trainer=replace(self.trainer, sample=sample), team=1)

    def on_fewer_rows(self, count: int) -> "Workspace":
        return replace(self, trainer=replace(self.trainer, most_scored=count))

    def order_by_content(self, names: list[str]) -> np.ndarray:
        """An order of the columns that does not depend on the order they came in."""
        inputs = self.trainer.sample.inputs[self.some_rows]
        probe = np.random.default_rng(0).standard_normal((len(inputs), 1))
        # Not a matrix product, whose rounding depends on a column's place.
        marks = np.bincount(self.source, (inputs * probe).sum(axis=0))
        return np.lexsort((np.array(names), marks.round(3)))

    def narrowed(self, columns: np.ndarray) -> "Workspace":
        """Only these columns, in this order."""
        first = np.searchsorted(self.source, np.arange(len(self) + 1)).tolist()
        inputs = np.concatenate([np.arange(first[j], first[j + 1]) for j in columns])
        sample = self.trainer.sample
        sample = replace(sample, inputs=sample.inputs.take(inputs, axis=1))
        return replace(
            self,
            trainer=replace(self.trainer, sample=sample),
            source=np.repeat(np.arange(len(columns)), np.diff(first)[columns]),
            positions=self.positions[columns],
            forced=self.forced[columns],
        )

    @cached_property
    def some_rows(self) -> np.ndarray:
        n_rows = len(self.units)
        rng = np.random.default_rng(0)
        return np.sort(rng.choice(n_rows, min(n_rows, association.ROWS), replace=False))

    def bases(self, report: Reporter = SILENT) -> association.Bases:
        """Computed once. On thousands of columns that takes long enough to need a reporter."""
        if not self._bases:
            inputs = self.trainer.sample.inputs[self.some_rows]
            self._bases.append(association.bases(inputs, self.source, report))
        return self._bases[0]

    @cached_property
    def overlap(self) -> np.ndarray:
        """(column, column): the share of the first's variance that the second predicts."""
        return self.bases().shares(np.arange(len(self)), np.arange(len(self)))

    def p_values(self, given: np.ndarray | None = None) -> np.ndarray:
        """Of each column's link with the target, alone or once the ``given`` ones are known."""
        targets = self.trainer.sample.targets[self.some_rows]
        return self.bases().p_values(targets, len(np.unique(self.units[self.some_rows])), given)

    def losses(self, prediction: np.ndarray) -> np.ndarray:
        return squared_distance(prediction, self.trainer.targets)

    def judge(self, stage: Stage) -> Callable[[np.ndarray], np.ndarray]:
        """A function from altered inputs of the scored rows to their held-out losses."""
        networks = stage.learners.folded()

        def losses_for(inputs: np.ndarray) -> np.ndarray:
            mean = mean_where(networks.predict(inputs), self.trainer.left_out)
            return self.losses(mean if stage.sharpness == 1 else sharpen(mean, stage.sharpness))

        return losses_for

    def standard_error(self, row_values: np.ndarray) -> float:
        """Of the mean of a value for each scored row."""
        scored = self.trainer.scored
        return standard_error(row_values, self.trainer.sample.weights[scored], self.units[scored])

    def worse(self, losses: np.ndarray, than: np.ndarray, errors: float, share: float) -> bool:
        """Whether row ``losses`` pass ``than`` both by so many standard errors and by a share."""
        # With few groups the standard error is itself unsure.
        n_units = len(np.unique(self.units[self.trainer.scored]))
        errors = stats.t.isf(stats.norm.sf(errors), max(n_units - 1, 1))
        excess = self.trainer.mean(losses - than)
        margin = max(errors * self.standard_error(losses - than), share * self.trainer.mean(than))
        return bool(excess > margin)
