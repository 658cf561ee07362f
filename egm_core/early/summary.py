"""What a training run records."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NotRequired, TypedDict

from egm_core.early.models import SUFFIXES, label, reference_count


class Params(TypedDict):
    models: list[str]
    transactions: list[int]
    latest_weeks: int | None
    classic_sessions: int | None
    epochs: float | None
    seed: int
    run: NotRequired[int]  # the clustering, if one was named
    where: NotRequired[str]  # the condition that chose a subset of the sessions


class Figures(NamedTuple):
    """On the test sessions of one scope. One that cannot be computed is None, and `reason` says why."""

    macro_f1: float | None = None
    interval: list[float] | None = None
    accuracy: float | None = None
    test_sessions: int | None = None
    reason: str | None = None

    @classmethod
    def of(cls, row: Mapping[str, Any], scope: str) -> "Figures":
        return cls(*(row[name + SUFFIXES[scope]] for name in cls._fields))

    def keyed(self, scope: str) -> dict[str, Any]:
        return {name + SUFFIXES[scope]: value for name, value in self._asdict().items()}


class Row(TypedDict):
    """One model at one count. It also has the `Figures` of each scope, under their `keyed` names."""

    model: str
    transactions: int
    training_sessions: NotRequired[int]
    training_seconds: NotRequired[float]
    prediction_seconds: NotRequired[float]
    settings: NotRequired[dict[str, Any]]


class Class(TypedDict):
    """A persona, as a model knows it."""

    name: str
    colour: str
    clusters: list[int]


class Split(TypedDict):
    training: int
    validation: int
    test: int
    would_leak: int
    out_of_time: int
    test_machines: int
    test_players: int


class Enough(TypedDict):
    transactions: int | None
    reason: str | None
    counts: NotRequired[list[int]]
    macro_f1: NotRequired[list[float]]
    sessions: NotRequired[int]


class Lead(TypedDict):
    model: str
    transactions: int
    lead: float | None
    interval: list[float] | None
    reason: str | None


class Scarce(TypedDict):
    """Personae with a few test sessions in play, too few to judge, and the recommended model's figure without them."""

    transactions: int
    sessions: list[int]  # of each such persona
    others: int  # personae
    macro_f1: float


class Summary(TypedDict):
    personae: list[Class]  # in the order of the labels
    split: Split
    recipe: str  # the command that trains it again
    reason: str | None  # why nothing could be trained
    results: list[Row]
    baseline: list[Row]
    recommended: str | None
    stored: list[str]
    enough: NotRequired[Enough]
    against_forest: NotRequired[list[Lead]]
    scarce: NotRequired[Scarce | None]
    scarce_counts: NotRequired[list[int]]  # the counts at which some persona has too few test sessions in play to judge


class Path(TypedDict):
    """Through a tree's first questions."""

    conditions: list[dict[str, Any]]  # feature, above, value
    sessions: int
    persona: int
    share: float


class Reliance(TypedDict, total=False):
    importance: dict[str, float]
    rules: list[Path]
    series: dict[str, float] | None
    members: dict[str, float]  # a blend's weights


class Curves(TypedDict):
    fixed: list[dict[str, Any]]  # the points of `deciding.trade_off`
    rules: list[dict[str, Any]]
    sessions: int
    calibration_error: float


class Deciding(TypedDict):
    rule: dict[str, Any]  # the fields of `DecisionRule`
    all: Curves | None
    in_play: Curves | None


class Details(TypedDict):
    """The larger findings, by model."""

    confusion: dict[str, dict[str, dict[str, list[list[int]]]]]  # then by count and scope
    reliance: dict[str, Reliance]
    losses: dict[str, list[dict[str, float]]]
    deciding: dict[str, Deciding]


def headline(params: Params, summary: Summary) -> Row:
    """The recommended model's row at the count nearest the thesis's."""
    wanted = summary["recommended"], reference_count(params["transactions"])
    return next(row for row in summary["results"] if (row["model"], row["transactions"]) == wanted)


def describe(params: Params, summary: Summary) -> str:
    text = f"{', '.join(map(label, params['models']))} at {', '.join(map(str, params['transactions']))} transactions"
    if summary["reason"]:
        return f"{text}; none could be trained"
    best = headline(params, summary)
    scores = ((Figures.of(best, "in_play").macro_f1, "in play"), (Figures.of(best, "all").macro_f1, "on all sessions"))
    known = ", ".join(f"{f1:.2f} {among}" for f1, among in scores if f1 is not None) or "unknown"
    return f"{text}; {label(best['model'])} has a macro F1 at {best['transactions']} of {known}"
