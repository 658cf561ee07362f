"""What each kind of risk result records. A key that is not required is missing from results of format 1."""

from typing import NotRequired, TypedDict

from egm_core import wording
from egm_core.currency import CURRENCIES, sign_of


class RatingsParams(TypedDict):
    file: str
    columns: dict[str, str]  # by field
    # The next file with this header is read with the same mapping and answers.
    header: NotRequired[list[str]]
    mapping: NotRequired[dict[str, str]]
    answers: NotRequired[dict[str, str]]


class RatingsSummary(TypedDict):
    read: int  # of the last file, as are the next three
    added: int
    replaced: NotRequired[int]
    notes: NotRequired[list[str]]  # its rows and columns that were not taken
    ratings: int
    players: int
    net_loss: float | None
    without_stake: int
    without_loss: int
    currency: str | None  # an ISO code, if the files show one: the commonest of the next
    currencies: NotRequired[list[str]]  # all that they may be in, which for a bare $ is every dollar
    first: str
    last: str


class LinksParams(TypedDict):
    file: str


class LinksSummary(TypedDict):
    cards: int
    players: int
    notes: NotRequired[list[str]]


class MarkersParams(TypedDict):
    source: str  # sessions, ratings or table
    edition: NotRequired[int]  # of the markers' definitions: see `markers.EDITION`
    nightly: NotRequired[bool]  # made by the nightly job, which deletes it in time
    window_months: int
    half_life_months: float
    fixed_loss: float
    loss_multiple: float
    return_hours: float


class MarkersSummary(TypedDict):
    date: str
    players: int
    sessions: int
    shared: int
    unavailable: dict[str, str]  # each marker's label, and what it needs


class ModelParams(MarkersParams):
    sampling: str | None
    prevalence: float | None
    min_sessions: int
    confidence: float
    cutoff: int
    model: str
    review_months: int
    exclude_shared: bool
    seed: int


class Figures(TypedDict):
    """Of a group of screened players. The other four of `measures.MEASURES` stand beside these."""

    players: int
    positive: int
    auc: float
    sensitivity: float
    confidence: float | None
    intervals: dict[str, list[float | None]]
    matrix: list[list[float]]


class ModelSummary(TypedDict):
    holdout: Figures
    training: Figures
    notes: NotRequired[list[str]]


class ScoresParams(TypedDict):
    confidence: float
    threshold: float | None  # None flags nobody
    nightly: NotRequired[bool]  # as for markers


class ScoresSummary(TypedDict):
    model: int
    date: str
    players: int
    flagged: int
    not_flagged: int
    not_enough_play: int
    stopped_playing: int
    shared: int
    other_venue: int
    notes: NotRequired[list[str]]


class ValidationParams(TypedDict):
    file: str
    sampling: str | None
    prevalence: float | None
    confidence: float


class ValidationSummary(TypedDict):
    figures: Figures
    holds: bool
    verdict: str
    offered: int
    screened_until: str | None  # None for screens without dates
    notes: NotRequired[list[str]]


def rated_in(summary: RatingsSummary) -> frozenset[str]:
    """The currencies that ratings may be in. Where those were not recorded, USD may stand for a bare $."""
    if "currencies" in summary:
        return frozenset(summary["currencies"])
    return CURRENCIES["$"] if summary["currency"] == "USD" else frozenset(filter(None, [summary["currency"]]))


def describe_ratings(params: RatingsParams, summary: RatingsSummary) -> str:
    held = f"{wording.count(summary['ratings'], 'rating')} of {wording.count(summary['players'], 'player')}"
    codes, amount = rated_in(summary), f"{summary['net_loss'] or 0:,.2f}"
    amount = " ".join([amount, *([sign_of(codes)] if len(codes) > 1 else codes)])
    loss = "" if summary["net_loss"] is None else f", with a net loss of {amount}"
    return f"{held} from {summary['first']} to {summary['last']}{loss}; {params['file']} added {summary['added']:,}"


def describe_links(params: LinksParams, summary: LinksSummary) -> str:
    return f"{wording.count(summary['cards'], 'card')} linked to {wording.count(summary['players'], 'player')}"


def describe_markers(params: MarkersParams, summary: MarkersSummary) -> str:
    window = f"{wording.count(params['window_months'], 'month')} of {params['source']} up to {summary['date']}"
    return f"Markers for {wording.count(summary['players'], 'player')}, from {window}"


def describe_model(params: ModelParams, summary: ModelSummary) -> str:
    holdout, source = summary["holdout"], "a table" if params["source"] == "table" else params["source"]
    return (
        f"Trained on {summary['training']['players']:,} players from {source}; "
        f"AUC {holdout['auc']:.2f} on a holdout of {holdout['players']:,}"
    )


def describe_scores(params: ScoresParams, summary: ScoresSummary) -> str:
    return (
        f"{summary['flagged']:,} of {wording.count(summary['players'], 'player')} flagged on {summary['date']} by "
        f"model {summary['model']}, set so that {params['confidence']:.0%} of the flagged should screen positive"
    )


def describe_validation(params: ValidationParams, summary: ValidationSummary) -> str:
    return (
        f"The model {'holds' if summary['holds'] else 'is not confirmed'} on {summary['figures']['players']:,} new "
        f"players of the {summary['offered']:,} screened: {summary['verdict'].removesuffix('.')}"
    )
