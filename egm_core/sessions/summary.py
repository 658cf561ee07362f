"""What a set of sessions records."""

from typing import TypedDict

from egm_core import wording

PLAY_FILE = "play.parquet"


class SessionParams(TypedDict):
    """The fields of `rule.SessionRule`."""

    cash: bool
    idle_seconds: float
    min_credit: float
    mostly_idle: bool
    pause_seconds: float
    idle_share: float
    handover: bool
    handover_seconds: float
    handover_credit: float
    too_long: bool
    max_hours: float
    no_play: bool
    unfinished: bool


class Funnel(TypedDict):
    sessions: int
    kept: int
    weak: int
    rows: int
    orphans: int
    kept_rows: int
    weak_rows: int
    weak_reasons: dict[str, int]


class SessionSummary(Funnel):
    kept_wagered_cents: int
    weak_wagered_cents: int
    orphan_wagered_cents: int
    traits: list[str]
    features: list[str]  # the columns that it has, which a later release may add to


class NumberingSummary(TypedDict):
    last: int  # the highest session id given so far


class ShapesSummary(TypedDict):
    sessions: int


class CardPlaySummary(TypedDict):
    rows: int
    features: list[str]


def describe_card_play(params: object, summary: CardPlaySummary) -> str:
    return f"{wording.count(summary['rows'], 'piece')} of carded play, which are measured again if deleted"


def describe_shapes(params: object, summary: ShapesSummary) -> str:
    return f"the shapes of {wording.count(summary['sessions'], 'session')}, which are worked out again if deleted"


def describe_rule(params: SessionParams) -> str:
    credit = f", min credit {params['min_credit']:.2f}" if params["cash"] else ""
    return f"idle {params['idle_seconds']:g} s{credit}"


def describe_sessions(params: SessionParams, summary: SessionSummary) -> str:
    return f"{wording.count(summary['sessions'], 'session')}, {summary['kept']:,} kept; {describe_rule(params)}"


def describe_numbering(params: object, summary: NumberingSummary) -> str:
    return f"session ids up to {summary['last']:,}"
