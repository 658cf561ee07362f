"""What a search for prototypes records, and that in words."""

from typing import Literal, NotRequired, TypedDict

from egm_core import wording
from egm_core.prototypes.settings import METHODS


class Settings(TypedDict):
    count: int
    method: str
    scaling: str
    seed: int


class SearchParams(Settings):
    persona: NotRequired[str | None]  # these three for sessions,
    features: NotRequired[list[str]]
    where: NotRequired[str]
    table: NotRequired[str]  # and these three for a table
    numeric: NotRequired[list[str]]
    nominal: NotRequired[list[str]]


class SearchSummary(TypedDict):
    source: str  # “All sessions”, a persona's name or a file's
    of: Literal["sessions", "rows"]
    records: int
    topic: str  # of the journal, which holds the prototypes' names
    left_out: dict[str, str]


def describe_search(params: SearchParams, summary: SearchSummary) -> str:
    among = wording.count(summary["records"], summary["of"].removesuffix("s"))
    found = wording.count(params["count"], "prototype")
    return f"{found} among {among}. {summary['source']}, by {METHODS[params['method']]}"
