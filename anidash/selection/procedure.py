"""A whole selection, from an encoded table to verdicts and a refitted model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from anidash.core.network import Networks
from anidash.core.path import Trainer, sharpen
from anidash.core.progress import Reporter
from anidash.core.training import Schedule
from anidash.data.encoding import Encoder, fit_encoder
from anidash.data.inspection import inspect
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.fitting import architecture, usable_columns
from anidash.selection import account
from anidash.selection.decision import decide, survival
from anidash.selection.refit import refit
from anidash.selection.resamples import independent_units, team_sample
from anidash.selection.search import search
from anidash.selection.verdicts import Evidence, verdict_table
from anidash.selection.workspace import Workspace

SEARCH = Schedule(max_steps=300)
LONG_SEARCH = Schedule(max_steps=600, tolerance=0.01)
LONG_TABLE = 2000
RESAMPLING, SEARCHING, REFITTING = range(3)


@dataclass(frozen=True)
class Plan:
    """The settings of a selection. Columns are given by their positions in X."""

    hidden: Any
    n_networks: int
    time_ordered: bool
    n_jobs: int | None
    seed: int
    forced_in: list[int]
    forced_out: list[int]
    join_copies: bool = False

    def stream(self, purpose: int) -> np.random.Generator:
        """One stream for each purpose, so that a later refit meets the same resamples."""
        return np.random.default_rng([self.seed, purpose])

    def workspace(self, problem: Problem) -> Workspace:
        positions, source = usable_columns(problem)
        units = independent_units(problem, self.time_ordered, self.join_copies)
        sample, team = team_sample(
            problem, units, self.n_networks, self.time_ordered, self.stream(RESAMPLING)
        )
        shape, forced = architecture(problem, self.hidden), np.isin(positions, self.forced_in)
        schedule = LONG_SEARCH if len(units) >= LONG_TABLE else SEARCH
        schedule = schedule.suited(shape.softmax, len(units))
        trainer = Trainer(sample, problem.target.row_errors, schedule, n_jobs=self.n_jobs)
        space = Workspace(
            trainer, source, positions, forced, units, shape, len(problem.names), team
        )
        order = space.order_by_content([str(problem.names[j]) for j in positions])
        order = order[~np.isin(positions[order], self.forced_out)]
        if not len(order):
            raise InputError("Every usable column is dropped; leave at least one to choose from.")
        return space.narrowed(order)


@dataclass(frozen=True)
class Model:
    """Networks that read only the columns of X at ``positions``."""

    positions: np.ndarray
    encoder: Encoder
    networks: Networks
    sharpness: float

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        own = frame.iloc[:, self.positions].set_axis(self.encoder.names, axis=1)
        mean = self.networks.predict_mean(self.encoder.transform(own)).astype(float)
        return sharpen(mean, self.sharpness) if self.networks.architecture.softmax else mean


@dataclass(frozen=True)
class Choice:
    """One set of kept columns, best first, and the model on it, if it has a usable column."""

    kept: np.ndarray
    verdicts: pd.DataFrame
    model: Model | None
    scores: np.ndarray
    """Held-out error and balanced accuracy."""


@dataclass(frozen=True)
class Selection:
    plan: Plan
    evidence: Evidence
    choice: Choice
    curve: pd.DataFrame
    notes: list[str]
    flattery: np.ndarray
    """The honest scores less the refitted model's own, whose rows helped to choose its columns."""


def select(problem: Problem, plan: Plan, report: Reporter) -> Selection:
    free = problem.groups is None and not plan.time_ordered
    findings = inspect(problem, report.part(0, 0.01), copies_joined=free)
    report(0.01, "Checking the table")
    plan = replace(plan, join_copies=free and any(f.kind == "duplicate rows" for f in findings))
    space, rng = plan.workspace(problem), plan.stream(SEARCHING)

    found = search(space, rng, report.part(0.02, 0.62))
    decision = decide(space, found, rng, report.part(0.62, 0.68))
    size = len(decision.kept)
    found = found.including(size, rng, report.part(0.68, 0.7))
    chosen = found.nearest(size)
    leaks = {name for finding in findings if finding.kind == "leak" for name in finding.columns}
    evidence = Evidence(
        relevance=found.relevance,
        frequency=chosen.space.spread(chosen.live.mean(axis=0)) * bool(size),
        survival=survival(found),
        supported=np.isin(np.arange(len(problem.names)), decision.supported),
        leaks=np.array([name in leaks for name in problem.names]),
    )
    unusable = [j for j in plan.forced_in if j not in space.positions]
    kept = np.append(decision.kept, unusable).astype(int)
    choice = _keep(problem, plan, space, evidence, kept, report.part(0.7, 1))

    curve = account.curve(space, found, size)
    scores = curve.loc[curve["chosen"], ["error", "balanced_accuracy"]].to_numpy()[0]
    scores = scores + decision.optimism * np.array([1, -1])
    notes = [finding.sentence for finding in findings]
    notes += account.cautions(problem, space, found, decision, plan.time_ordered) + problem.notes
    honest = replace(choice, scores=scores)
    return Selection(plan, evidence, honest, curve, notes, scores - choice.scores)


def revise(problem: Problem, selection: Selection, wanted: list[int], report: Reporter) -> Choice:
    """Keep exactly ``wanted``, whatever the selection chose."""
    first, plan = selection.choice, selection.plan
    if set(wanted) == set(first.kept):
        return first
    space = replace(plan, forced_in=[], forced_out=[]).workspace(problem)
    plan = replace(
        plan,
        forced_in=[j for j in wanted if j in plan.forced_in or j not in first.kept],
        forced_out=[j for j in (*plan.forced_out, *first.kept) if j not in wanted],
    )
    kept = np.array(sorted(wanted, key=lambda j: first.verdicts["rank"].iloc[j]), int)
    choice = _keep(problem, plan, space, selection.evidence, kept, report)
    if choice.model is None:
        return choice
    ceiling = np.array([1 if space.template.softmax else np.inf, 1])
    return replace(choice, scores=np.clip(choice.scores + selection.flattery, 0, ceiling))


def _keep(
    problem: Problem,
    plan: Plan,
    space: Workspace,
    evidence: Evidence,
    kept: np.ndarray,
    report: Reporter,
) -> Choice:
    columns = np.flatnonzero(np.isin(space.positions, kept))
    judge, prediction, model = space, space.trainer.constant, None
    tolerance = np.full(len(problem.names), np.nan)
    if len(columns):
        space.bases(report.part(0, 0))
        judge = space.narrowed(columns).bootstrapped(plan.n_networks, plan.stream(RESAMPLING))
        scale = judge.gather(problem.encoder.scale)
        fitted = refit(judge, np.isfinite(scale), plan.stream(REFITTING), judge.reporter(report))
        tolerance[judge.positions], prediction = fitted.tolerance * scale, fitted.prediction
        encoder = fit_encoder(problem.frame.iloc[:, judge.positions])
        model = Model(judge.positions, encoder, fitted.networks, fitted.sharpness)
    verdicts = verdict_table(
        problem, space, evidence, kept, tolerance, plan.forced_in, plan.forced_out
    )
    scores = [judge.trainer.error(prediction), account.balanced_accuracy(judge, prediction)]
    return Choice(kept, verdicts, model, np.array(scores))
