"""The stored form of a fitted selector, in a pickle and in a saved decision alike.

Every stored key is written out here, so classes and their attributes can be renamed or moved
without touching the format: give the record the new name in ``attributes``. Once a format has been
released, any change to a key or to its meaning raises `FORMAT`, and needs a step in `migration`.

A model is plain data already. Its "learner" names the module of `anidash.learners` that reads it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from anidash.checks.findings import Finding
from anidash.data.encoding import Encoder
from anidash.data.levels import Levels
from anidash.data.parts import Part
from anidash.data.scaling import Scaler
from anidash.data.target import Target
from anidash.decision.decision import Decision, Expectations
from anidash.decision.predictor import Predictor
from anidash.decision.profiles import Profile
from anidash.decision.promises import Promise
from anidash.results import selection as results
from anidash.stats.figures import Difference, Estimate, Metrics

FORMAT = 4


class Codec(Protocol):
    def to_plain(self, value: Any) -> Any: ...

    def from_plain(self, plain: Any) -> Any: ...


class Record:
    """An object that is stored as a dict. None stays None.

    ``plain_keys`` names, with spaces between them, the fields that are stored as they are, and
    ``nested`` gives the codec of each other field. A field's attribute has the name of its key,
    unless ``attributes`` gives another. A key that is absent leaves the attribute at its default.

    >>> point = Record(complex, "x y", attributes={"x": "real", "y": "imag"})
    >>> point.to_plain(1 + 2j), point.from_plain({"x": 3.0})
    ({'x': 1.0, 'y': 2.0}, (3+0j))
    """

    def __init__(
        self,
        kind: Callable[..., Any],
        plain_keys: str = "",
        *,
        attributes: Mapping[str, str] | None = None,
        **nested: Codec,
    ) -> None:
        self.kind = kind
        self.codecs: dict[str, Codec] = dict.fromkeys(plain_keys.split(), _AsItIs()) | nested
        self.attributes = {key: key for key in self.codecs} | dict(attributes or {})

    def nest(self, key: str, codec: Codec) -> None:
        """Add a field later, as one that holds a record of this very kind needs."""
        self.codecs[key], self.attributes[key] = codec, key

    def to_plain(self, value: Any) -> Any:
        if value is None:
            return None
        return {
            key: codec.to_plain(getattr(value, self.attributes[key]))
            for key, codec in self.codecs.items()
        }

    def from_plain(self, plain: Mapping[str, Any] | None) -> Any:
        if plain is None:
            return None
        given = {self.attributes[key]: self.codecs[key].from_plain(plain[key]) for key in plain}
        return self.kind(**given)


@dataclass(frozen=True)
class TupleOf:
    """A tuple of records, which is stored as a list."""

    record: Record

    def to_plain(self, value: Any) -> list[Any]:
        return [self.record.to_plain(item) for item in value]

    def from_plain(self, plain: Any) -> tuple[Any, ...]:
        return tuple(self.record.from_plain(item) for item in plain)


@dataclass(frozen=True)
class DictOf:
    """A dict whose values are records."""

    record: Record

    def to_plain(self, value: Any) -> dict[Any, Any]:
        return {key: self.record.to_plain(item) for key, item in value.items()}

    def from_plain(self, plain: Any) -> dict[Any, Any]:
        return {key: self.record.from_plain(item) for key, item in plain.items()}


class _AsItIs:
    def to_plain(self, value: Any) -> Any:
        return value

    def from_plain(self, plain: Any) -> Any:
        return plain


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
    "task classes names values labels scale center notes is_vector sentinels measured columns "
    "log_offset",
    parts=TupleOf(Record(Part, "name kind classes levels position")),
    attributes={"is_vector": "_is_vector"},
)

# What was decided.
ESTIMATE = Record(Estimate, "value low high")
METRICS = Record(Metrics, "others", loss=ESTIMATE, error=ESTIMATE, score=ESTIMATE)
DIFFERENCE = Record(Difference, loss=ESTIMATE, error=ESTIMATE)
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
    "task learners signal margin validation validation_column n_rows n_rows_used "
    "scoring log_target weighted class_weight rare_classes rows_needed trees_error cost full_cost "
    "unpriced max_features budget min_score screened_to explained revised table_notes audit_rows "
    "size n_classes",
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
    on_random_rows=METRICS,
    findings=TupleOf(Record(Finding, "kind columns values option")),
    recorded=Record(results.Recorded, "summary notes column_notes"),
    survival_curves=TupleOf(Record(results.SurvivalCurve, "name n_rows n_events times survival")),
)

# What predicts, and what new rows are checked against.
PREDICTOR = Record(
    Predictor, "parts positions constant floor sentinels calibration shrinkage", encoder=ENCODER
)
PROFILE = Record(
    Profile,
    "name kind n_rows missing commonest design_effect lowest highest quantiles nonzero swing "
    "moves_on levels rare whole literal",
)
EXPECTATIONS = Record(
    Expectations,
    "explained class_weights",
    profiles=TupleOf(PROFILE),
    target_profiles=TupleOf(PROFILE),
    promises=TupleOf(Record(Promise, "name loss baseline noise spread floor")),
)

DECISION = Record(
    Decision,
    "seed fingerprint reading stated",
    selection=SELECTION,
    encoder=ENCODER,
    target=TARGET,
    predictor=PREDICTOR,
    expectations=EXPECTATIONS,
)
"""All that a selector learns. scikit-learn's own attributes, and the arguments, stand beside it."""
DECISION.nest("proposal", DECISION)
