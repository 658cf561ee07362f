"""Bring markers and scores up to the newest play, on the settings that they last had."""

from collections.abc import Mapping

from egm_core.progress import Progress
from egm_core.results.personae import personae_source
from egm_core.results.risk import is_behind, latest_scores, read_json, sources
from egm_core.risk.play import NUMBERS
from egm_core.risk.settings import MARKER_SETTINGS
from egm_core.steps.sessions import store_carded_play
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace


def refresh_markers(workspace: Workspace, progress: Progress) -> int | None:
    """The number of the new markers, if any were needed and there is carded play."""
    from egm_core.steps.risk_markers import compute_markers

    last = workspace.latest(kinds.RISK_MARKERS)
    params: Mapping[str, object] = last.params if last else {}
    source = last.params["source"] if last else "sessions"
    if not _is_due(workspace, last, source):
        return None
    if source == "sessions":
        _store_play(workspace)
    settings = {one.name: params.get(one.name) for one in MARKER_SETTINGS}
    return compute_markers(workspace, source=source, date=None, nightly=True, progress=progress, **settings).id


def refresh_scores(workspace: Workspace, progress: Progress) -> int | None:
    """The number of the latest model's new scores, if any were needed. A model of a ready table has no new play."""
    from egm_core.steps.risk_scoring import score_players

    model = workspace.latest(kinds.RISK_MODEL)
    if model is None or not _is_due(workspace, latest_scores(workspace, model), model.params["source"]):
        return None
    if model.params["source"] == "sessions":
        _store_play(workspace)
    return score_players(workspace, model=model, nightly=True, progress=progress).id


def superseded(results: list[AnyResult]) -> list[AnyResult]:
    """The job's own results, but for the last carded play, the last two markers and scores, and each month's last."""
    found = [result for result in results if result.kind == kinds.CARD_PLAY][:-1]
    needed = {parent for result in results for parent in result.parents}
    for kind in (kinds.RISK_MARKERS, kinds.RISK_SCORES):
        own = [result for result in results if result.kind == kind and result.params.get("nightly")]
        monthly = {(result.summary.get("model"), result.summary["date"][:7]): result for result in own}
        found += [result for result in own[:-2] if result not in needed and result not in monthly.values()]
    return found


def _store_play(workspace: Workspace) -> None:
    """With just the features that markers and scores use, the personae's among them."""
    features, model = set(NUMBERS), workspace.latest(kinds.RISK_MODEL)
    if personae := personae_source(workspace):
        features.update(personae.summary["features"])
    if model and model.params["source"] == "sessions" and (learnt := read_json(model, "personae")):
        features.update(learnt["model"]["features"])
    store_carded_play(workspace, sources(workspace)["sessions"], features)


def _is_due(workspace: Workspace, result: AnyResult | None, source: str | None) -> bool:
    play = sources(workspace).get(source or "")
    if play is None or result is None:
        return play is not None
    if play.kind == kinds.SESSIONS and result.source(kinds.SESSIONS).source(kinds.LEDGER) != play.source(kinds.LEDGER):
        return True
    return is_behind(workspace, result)
