"""Each card's own play, which the nightly job stores so that markers need not read every stretch again."""

from collections.abc import Iterable

from egm_core.results.sessions import Sessions
from egm_core.sessions.summary import CardPlaySummary
from egm_core.store import kinds
from egm_core.store.records import Result
from egm_core.store.workspace import Workspace

CardPlay = Result[object, CardPlaySummary]


def stored_play(workspace: Workspace, sessions: Sessions, features: Iterable[str]) -> CardPlay | None:
    """That of these sessions, or else of the latest set that they continue, if it has these features."""
    stored, wanted = workspace.results(kinds.CARD_PLAY), set(features)
    found = {one.parents[0]: one for one in stored if wanted <= set(one.summary["features"])}
    return next((found[one] for one in reversed(sessions.chain()) if one in found), None)
