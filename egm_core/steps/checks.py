"""How far a run says something about people, with no truth to go by."""

from functools import lru_cache

from egm_core.clustering import checks
from egm_core.clustering.checks import Checks
from egm_core.results.persona_draft import Run
from egm_core.sessions import players
from egm_core.steps.clustering import clustered_frame, current_clustering, load_model
from egm_core.store.workspace import Workspace


def check_run(workspace: Workspace, run: Run | int | None = None) -> Checks:
    """Whether people keep their cluster in that run or the latest, and what length and luck explain of it.

    `clustering.checks.Checks` describes the answer.
    """
    return _checked(current_clustering(workspace, run), workspace.time_zone)


@lru_cache(maxsize=64)
def _checked(run: Run, zone: str) -> Checks:
    people = players.of_people(run.params["features"])
    columns = [*checks.COLUMNS, *players.COLUMNS * people]
    sessions = clustered_frame(run, columns)
    carded = bool(sessions["player_id"].notna().any())
    if people:  # all of a player's sessions have one cluster, so each half of their play is placed by itself
        first, second = players.halves(sessions)
        halves = [load_model(run).assign(half) for half in (first, second) if len(half)]
        kept = checks.agreement(halves[0], halves[1], first.index.to_numpy()) if halves else None
        totals = sessions.groupby(["player_id", "cluster"])[["bets", "wagered", "won"]].sum(min_count=1)
        sessions = totals.reset_index()
    else:
        kept = checks.on_another_day(sessions, sessions["cluster"].to_numpy(), zone)
    length, luck = checks.length_and_luck(sessions, sessions["cluster"].to_numpy())
    return Checks(people=people, carded=carded, returning=kept, length=length, luck=luck)
