"""Whether a result still stands: what has happened to the logs and the thresholds since it was made."""

from dataclasses import dataclass

from egm_core.ledger import REPLACES_FILE
from egm_core.results.ledger import Import, LedgerResult, imports_of
from egm_core.results.official import official_sessions, settings_of
from egm_core.results.sessions import Sessions
from egm_core.sessions.summary import describe_rule
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class Notice:
    text: str  # what has happened, and what to do
    wrong: bool = False  # its figures count rows that the user has since taken back
    unsaved: bool = False  # the way forward is to save the sessions again


def withdrawn(workspace: Workspace, result: AnyResult) -> list[str]:
    """The files that it counts and that have since been removed, or replaced in part."""
    ledger = next((earlier for earlier in result.ancestors() if earlier.kind == kinds.LEDGER), None)
    return taken_back(ledger, workspace.get(kinds.LEDGER)) if ledger else []


def taken_back(earlier: LedgerResult, later: LedgerResult) -> list[str]:
    then, now = imports_of(earlier), imports_of(later)
    gone, came = set(then) - set(now), set(now) - set(then)
    lost = dict(zip(now, later.summary["replaced"], strict=True))
    # A correction of a later night's file takes nothing from what was counted before that night.
    hit = [one for one, rows in zip(then, earlier.summary["replaced"], strict=True) if lost.get(one, 0) > rows]
    replacing = [one for one in now if hit and one in came and REPLACES_FILE in one.files]
    same_time = [one for one in replacing if any(_overlap(one, other) for other in hit)]  # unless a clock has moved
    return [f"{one.params['name']}, which has been removed" for one in then if one in gone] + [
        f"rows that {one.params['name']} has replaced" for one in same_time or replacing
    ]


def _overlap(one: Import, other: Import) -> bool:
    return one.summary["first"] <= other.summary["last"] and other.summary["first"] <= one.summary["last"]


def notice(workspace: Workspace, result: AnyResult) -> Notice | None:
    """What a reader of a set of sessions, or of a result that rests on one, should know."""
    sessions = next((one for one in (result, *result.ancestors()) if one.kind == kinds.SESSIONS), None)
    if sessions is None:
        return None
    ledger, saved = workspace.latest(kinds.LEDGER), workspace.get(kinds.SESSIONS)
    unsaved = saved.source(kinds.LEDGER) != ledger
    again = (
        "Save the sessions again"
        if result == sessions
        else "Save the sessions, then run this again"
        if unsaved
        else "Run this again"
    )
    if files := withdrawn(workspace, sessions):
        return Notice(f"These figures still count {files[0]}. {again} to put them right.", True, unsaved)
    if sessions.source(kinds.LEDGER) != ledger:
        holds = (
            "Later logs are not in these sessions yet."
            if result == sessions
            else "This still holds for the logs that it was made from. Later ones have come since."
        )
        return Notice(f"{holds} {again} to include them.", unsaved=unsaved)
    if all(sessions.params != other.params for other in (saved, official_sessions(workspace)) if other):
        return Notice(
            f"This rests on other session settings ({describe_rule(sessions.params)}) than those last saved. "
            f"{again} to follow those."
        )
    return None


def trial_note(workspace: Workspace, sessions: Sessions) -> str | None:
    """What to say of sessions under another rule than the published one."""
    published = workspace.latest(kinds.PERSONAE)
    if published is None or settings_of(sessions) == settings_of(official := published.source(kinds.SESSIONS)):
        return None
    return (
        f"These sessions are a trial. Partners, exports and SQL keep the rule of version "
        f"{published.summary['version']} ({describe_rule(official.params)}) until you publish a clustering of these."
    )
