"""A whole selection, or the revision of one, from an encoded table to plain results."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from anidash.checks.inspection import inspect
from anidash.data.encoding import fit_encoder
from anidash.data.problem import Problem
from anidash.errors import InputError
from anidash.parallel.progress import Provisional, Reporter
from anidash.parallel.threads import run_in_threads
from anidash.selection import account
from anidash.selection.answer import Answer, answer, on_all_columns
from anidash.selection.choose import allowance
from anidash.selection.constraints import Constraints, check_constraints
from anidash.selection.deciding import decide
from anidash.selection.decision import Decision
from anidash.selection.path import walk
from anidash.selection.scoring import Trial
from anidash.selection.settings import Settings
from anidash.selection.study import Study, make_study
from anidash.selection.verdicts import Grounds, remarks, verdict_table
from anidash.selection.wording import Voice

FORMAT = 2
"""Of the state that a fitted selector stores: plain data, but for the encoder."""
NO_SIGNAL = (
    "Nothing predicts the target better than a constant, beyond what luck can do in these rows. "
    "That does not prove the columns useless: more rows may reveal a weak signal. Try more rows "
    "before you stop measuring these columns."
)
State = dict[str, Any]


@dataclass(frozen=True)
class Outcome:
    verdicts: pd.DataFrame
    notes: list[str]
    state: State
    curve: pd.DataFrame | None = None


def select(
    problem: Problem,
    constraints: Constraints,
    settings: Settings,
    voice: Voice,
    report: Reporter,
    offer: Callable[[Provisional], None],
) -> Outcome:
    """``offer`` is given provisional answers."""
    free, names = problem.groups is None and not settings.time_ordered, problem.names
    bundled = [names[j] for j in np.flatnonzero(constraints.bundled)]
    findings = inspect(
        problem, report.part(0, 0.01), free, offer_log=not voice.logarithm, bundled=bundled
    )
    copies = free and any(finding.kind == "duplicate rows" for finding in findings)
    study = make_study(
        problem, constraints, replace(settings, join_copies=copies), report.part(0.01, 0.02)
    )
    report = report.translated(study.spread)

    def watch(items: np.ndarray, trial: Trial) -> None:
        columns, error = study.columns(items), trial.figures["error"]
        if constraints.allow(columns):
            words = f"Provisional: {columns.sum():,} of {len(names):,} columns, with an "
            words += f"{voice.name} of {voice.error(error)}."
            offer(Provisional([names[j] for j in np.flatnonzero(columns)], error, words))

    path = walk(study, report.part(0.02, 0.4), watch)
    decision = decide(study, path, report.part(0.4, 0.75))
    # Side by side, since the networks of either keep only one thread busy.
    tasks: list[Callable[[Reporter], Any]] = [partial(answer, study, decision, path.place, [])]
    tasks += [partial(on_all_columns, study, path)] * (not decision.items.all())
    found, *wider = run_in_threads(tasks, settings.n_jobs, report.part(0.75, 1), portable=False)
    full = wider[0] if wider else found.figures
    leaks = {name for finding in findings if finding.kind == "leak" for name in finding.columns}
    folds = path.steps[path.covering(decision.items.sum())].live[:-1] & decision.items.any()
    grounds = Grounds(
        relevance=study.spread(account.relevance(path)),
        votes=np.array([study.columns(items) for items in folds]),
        place=study.spread(path.place, len(names)),
        related=study.spread(path.related),
        leaks=np.array([name in leaks for name in names]),
        put_in=constraints.forced_in,
        left_out=constraints.forced_out,
        allowed=path.allowed,
        signal=path.signal,
        limited=decision.limited,
    )
    kept = study.columns(decision.items)
    state = {
        "format": FORMAT,
        "seed": settings.seed,
        "join_copies": copies,
        "fingerprint": _fingerprint(problem),
        "optimism": decision.optimism,
        "handicaps": decision.handicaps,
        "grounds": vars(grounds),
        "proposed": kept,
        "full": full,
        "rows": len(problem.inputs),
        "grouped": problem.groups is not None,
        "weighted": bool(np.ptp(problem.sample_weights)),
        "prices": constraints.prices if constraints.priced else None,
        "measurement": constraints.measurement,
        "first_notes": [NO_SIGNAL] * (not path.signal) + [finding.sentence for finding in findings],
        "last_notes": account.cautions(study, path, kept) + problem.notes,
        "findings": [vars(finding) for finding in findings],
    }
    outcome = _outcome(study, kept, found, grounds, voice, state)
    return replace(outcome, curve=account.curve(study, path, decision, grounds.place))


def revise(
    problem: Problem,
    kept: np.ndarray,
    settings: Settings,
    voice: Voice,
    state: State,
    report: Reporter,
) -> Outcome:
    """Keep exactly the columns in the mask ``kept``, judged on the selection's own folds."""
    settings = replace(settings, seed=state["seed"], join_copies=state["join_copies"])
    study = make_study(problem, check_constraints(problem), settings, report.part(0, 0.02))
    report, proposed, optimism = (
        report.translated(study.spread),
        state["proposed"],
        state["optimism"],
    )
    grounds = Grounds(**state["grounds"])

    def decided(columns: np.ndarray, part: Reporter) -> Decision:
        items = study.gather(columns)
        return Decision(
            items,
            study.judge.around(items, part) if items.any() else study.judge,
            optimism or {},
            state["handicaps"],
        )

    place = study.gather(grounds.place)
    if optimism is None:
        # The selection was made by an earlier release, whose own error stays the starting point.
        first = answer(
            study, decided(proposed, report.part(0, 0)), place, [], report.part(0, 0)
        ).figures
        optimism = {key: value - first[key] for key, value in state["proposed_figures"].items()}
        grounds = replace(
            grounds,
            allowed=allowance(first["loss"], study.judge.card.guessing.figures["loss"], "auto"),
        )
    gone = np.flatnonzero(study.gather(proposed & ~kept)).tolist()
    found = answer(study, decided(kept, report.part(0.02, 0.15)), place, gone, report.part(0.15, 1))
    grounds = replace(
        grounds,
        put_in=kept & (grounds.put_in | ~proposed),
        left_out=~kept & (grounds.left_out | proposed),
        limited=grounds.limited or bool(gone),
    )
    return _outcome(study, kept, found, grounds, voice, state)


def check_same_rows(problem: Problem, state: State) -> None:
    before, now = state["fingerprint"], _fingerprint(problem)
    if before is not None and (
        before.shape != now.shape or not np.allclose(before, now, 1e-5, 1e-3)
    ):
        raise InputError(
            "revise needs the same rows, target, groups and weights that fit was given, in the "
            "same order; for other rows, fit again with keep= and drop=."
        )


def _fingerprint(problem: Problem) -> np.ndarray:
    """A few sums that tell rows apart. Unlike a hash, they survive a library's rounding."""
    n_rows, target = len(problem.inputs), problem.target
    probe = np.sin(np.arange(1.0, n_rows + 1) ** 1.5)
    groups = np.zeros(n_rows) if problem.groups is None else problem.groups + 1.0
    tables = problem.inputs, target.values, problem.weights[:, None], groups[:, None]
    sums = [np.einsum("n,nk->k", probe, table) for table in tables]
    return np.concatenate([[n_rows], np.log(target.scale), target.center / target.scale, *sums])


def _outcome(
    study: Study, kept: np.ndarray, found: Answer, grounds: Grounds, voice: Voice, state: State
) -> Outcome:
    problem, positions = study.problem, study.space.positions(found.items)
    verdicts = verdict_table(study, kept, found, grounds, voice)
    model = {
        "parts": found.parts,
        "positions": positions,
        "encoder": fit_encoder(problem.frame.iloc[:, positions]) if len(positions) else None,
        "constant": np.average(problem.target.values, axis=0, weights=problem.weights),
        "floor": study.judge.card.floor,
        "figures": found.figures,
        "left_out": grounds.left_out,
    }
    return Outcome(
        verdicts, state["first_notes"] + remarks(verdicts) + state["last_notes"], state | model
    )
