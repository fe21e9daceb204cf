"""The stored form of a fitted selector, in a pickle and in a saved decision alike.

Every stored key is written out here, so classes and their attributes can be renamed or moved
without touching the format: give the record the new name in ``attributes``. Once a format has been
released, any change to a key or to its meaning raises `FORMAT`, and needs a step in `migration`.

A model is plain data already. Its "learner" names the module of `anidash.learners` that reads it.
"""

from anidash.data.encoding import Encoder
from anidash.data.levels import Levels
from anidash.data.parts import Part
from anidash.data.scaling import Scaler
from anidash.data.target import Target
from anidash.learners.hazards import Hazard
from anidash.monitoring.checking import Reference
from anidash.monitoring.errors import Promise
from anidash.monitoring.profiles import Profile
from anidash.results import selection as results
from anidash.selection.predictor import Predictor
from anidash.selection.selecting import Outcome
from anidash.storage.records import DictOf, Record, TupleOf

FORMAT = 4

# How the table and the target are encoded.
ENCODER = Record(
    Encoder,
    "names kinds source scale missing distinct notes sentinels scaled missing_shares cycles",
    scaler=Record(Scaler, "profiles"),
    levels=DictOf(Record(Levels, "texts table")),
    attributes={
        key: f"_{key}" for key in ("scaled", "missing_shares", "cycles", "scaler", "levels")
    },
)
TARGET = Record(
    Target,
    "task classes names values labels scale center notes is_vector sentinels measured",
    parts=TupleOf(Record(Part, "name kind classes levels position")),
    attributes={"is_vector": "_is_vector"},
)

# What was decided.
ESTIMATE = Record(results.Estimate, "value low high")
METRICS = Record(results.Metrics, "others", loss=ESTIMATE, error=ESTIMATE, score=ESTIMATE)
DIFFERENCE = Record(results.Difference, loss=ESTIMATE, error=ESTIMATE)
COLUMN = Record(
    results.Column,
    "name kind verdict reason rank relevance frequency bundle price associated suspect "
    "share partner closest overlap could_add tolerance joint_tolerance rebuilt "
    "rebuilt_from cycle cycle_share",
    gain=DIFFERENCE,
    change=DIFFERENCE,
    swap=DIFFERENCE,
)
CURVE_POINT = Record(
    results.CurvePoint, "columns standard_error cost chosen measured", metrics=METRICS
)
SELECTION = Record(
    results.Selection,
    "task loss_name learners signal margin validation validation_column n_rows n_rows_used "
    "scoring log_target weighted class_weight rare_classes rows_needed trees_error cost full_cost "
    "unpriced max_features budget min_score screened_to explained revised table_notes audit_rows "
    "size",
    columns=TupleOf(COLUMN),
    targets=TupleOf(
        Record(results.TargetResult, "name error full_error baseline_error score mae classes")
    ),
    curve=TupleOf(CURVE_POINT),
    choices=DictOf(CURVE_POINT),
    metrics=METRICS,
    full=METRICS,
    baseline=METRICS,
    without_suspects=METRICS,
    findings=TupleOf(Record(dict, "kind columns sentence values action option")),
    recorded=Record(results.Recorded, "summary notes column_notes"),
    survival_curves=TupleOf(Record(results.SurvivalCurve, "name n_rows n_events times survival")),
)

# What predicts, and what new rows are checked against.
PREDICTOR = Record(
    Predictor,
    "parts positions constant floor sentinels residuals shrinkage",
    encoder=ENCODER,
    hazard=Record(Hazard, "slope times cumulative"),
)
PROFILE = Record(
    Profile,
    "name kind n_rows missing commonest design_effect lowest highest quantiles nonzero swing "
    "moves_on levels rare",
)
REFERENCE = Record(
    Reference,
    "explained class_weights sentinels target_columns",
    profiles=TupleOf(PROFILE),
    promises=TupleOf(Record(Promise, "name measure loss baseline noise spread floor unit")),
)

OUTCOME = Record(Outcome, selection=SELECTION, predictor=PREDICTOR, reference=REFERENCE)
FITTED = Record(
    dict,
    "seed fingerprint log_offset reading stated",
    encoder=ENCODER,
    target=TARGET,
    outcome=OUTCOME,
)
"""All that a selector learns. scikit-learn's own attributes, and the arguments, stand beside it."""
