"""What a published version and an assignment of sessions to it record."""

from typing import Any, NotRequired, TypedDict

from egm_core import wording


class VersionParams(TypedDict):
    run: int  # the clustering whose draft was published
    revision: int


class VersionSummary(TypedDict):
    version: int
    personae: list[dict[str, Any]]  # as `Persona.to_json` gives them
    features: list[str]
    sessions: int
    agreement: float  # the share of clustered sessions to which the model gives the clustering's persona
    usual_unfamiliar: float
    software: NotRequired[dict[str, str]]  # the versions that published it


class Week(TypedDict):
    week: str
    sessions: int
    unfamiliar: int
    new: int


class Shift(TypedDict):
    name: str  # of a feature, or else of a persona whose share has shifted
    feature: bool
    before: float
    after: float
    recent: bool  # in the latest week's worth of sessions, and not in all the new ones


class Drift(TypedDict, total=False):
    """All but the first two are there only once there are other sessions than those that were clustered."""

    drift: bool
    new_sessions: int
    new_unfamiliar: int
    recent_sessions: int
    recent_unfamiliar: int
    usual_share: float
    limit: float
    shifts: list[Shift]
    weeks: list[Week]


class AssignmentSummary(Drift):
    sessions: int
    unfamiliar: int
    waiting: NotRequired[int]  # new sessions that partners' figures leave out until they are a safe group


def describe_version(params: VersionParams, summary: VersionSummary) -> str:
    names = [persona["name"] for persona in summary["personae"] if persona["playstyle"]]
    return f"version {summary['version']}: {', '.join(names)}"


def describe_assignment(params: object, summary: AssignmentSummary) -> str:
    drift = ", with drift" if summary["drift"] else ""
    return f"{wording.count(summary['sessions'], 'session')}, {summary['unfamiliar']:,} unfamiliar{drift}"
