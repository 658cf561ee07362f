"""The workspace's carded play, and every player's markers from it. They need no screens, and they are no model."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, cast

import numpy as np
import pandas as pd

from egm_core import parallel
from egm_core.clustering.model import ClusterModel
from egm_core.currency import sign_of
from egm_core.errors import UserError
from egm_core.origins import origins_of
from egm_core.parameters import resolve
from egm_core.personae.persona import Persona
from egm_core.progress import Progress, silent
from egm_core.results.currency import Currency, currency_of
from egm_core.results.features import read_features
from egm_core.results.official import settings_of
from egm_core.results.personae import labels_of, personae_are_of_people, published_personae
from egm_core.results.risk import Links, Markers, RiskModel, current_links, read_frame, read_json, sources, write
from egm_core.results.sessions import DESCRIBING, Sessions
from egm_core.risk.markers import EDITION, MARKERS, PERSONA_MIX
from egm_core.risk.play import NUMBERS, Play, owners, prepare
from egm_core.risk.settings import LARGE_LOSS, MARKER_SETTINGS, SOURCE
from egm_core.risk.summary import MarkersParams, rated_in
from egm_core.risk.windows import PIECE_ROWS, markers_at
from egm_core.sessions.features import FEATURES
from egm_core.steps.clustering import load_model
from egm_core.steps.risk_inputs import closing_time
from egm_core.steps.sessions import carded_play, load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace


@dataclass(frozen=True)
class CardedPlay:
    play: Play
    source: str
    inputs: list[AnyResult]
    personae: dict[str, Any] | None  # the persona model behind the persona mix, as JSON values
    origins: frozenset[str]  # of its cards


def compute_markers(
    workspace: Workspace,
    *,
    source: str | None = None,
    date: str | None = None,
    nightly: bool = False,
    progress: Progress = silent,
    **settings: Any,
) -> Markers:
    """Markers over the window that ends on `date` (year-month-day; by default the last day of play).

    `settings` are those of `risk.settings.MARKER_SETTINGS`. The nightly job deletes `nightly` ones in time.
    """
    settings = in_currency(workspace, resolve(MARKER_SETTINGS, settings))
    progress(0, "Reading the play")
    carded = load_play(workspace, source)
    params = cast(MarkersParams, settings | {"source": carded.source, "edition": EDITION, "nightly": nightly})
    until = closing_time(workspace, date) if date else carded.play.last
    day = str(until.tz_convert(workspace.time_zone).date())
    progress(0.6, "Computing markers")
    markers = markers_at(carded.play, until, params)
    if markers.empty:
        raise UserError(f"Nobody played in the {params['window_months']} months up to {day}.")
    unavailable = {marker.label: marker.needs for name, marker in MARKERS.items() if markers[name].isna().all()}
    if carded.play.personae.empty:
        unavailable[PERSONA_MIX.label] = PERSONA_MIX.needs
    with workspace.draft(kinds.RISK_MARKERS, carded.inputs, params) as draft:
        write(draft, markers=markers)
        draft.summary = {
            "date": day,
            "players": len(markers),
            "sessions": int(markers["sessions"].sum()),
            "shared": int(markers["shared"].sum()),
            "unavailable": unavailable,
        }
        return workspace.commit(draft)


def in_currency(workspace: Workspace, settings: dict[str, Any]) -> dict[str, Any]:
    """These settings with a large loss, which by default suits the workspace's currency."""
    return settings | {"fixed_loss": settings["fixed_loss"] or LARGE_LOSS * currency_of(workspace).size}


def load_markers(result: Markers) -> pd.DataFrame:
    """One row a player, by `player_id`. A marker that their data cannot give is NaN."""
    return read_frame(result, "markers")


def load_play(workspace: Workspace, source: str | None = None, model: RiskModel | None = None) -> CardedPlay:
    """The official sessions or the ratings, with cards linked. For a `model`, as it learnt them."""
    found = sources(workspace)
    source = SOURCE.check(source) or next(iter(found), None)
    if source is None or source not in found:
        raise _no_play(source)
    result = _as_learnt(workspace, model, found[source]) if model else found[source]
    inputs, personae = [result, *workspace.results(kinds.RISK_LINKS)[-1:]], None
    if source == "sessions" and model:
        personae = read_json(model, "personae")
    elif source == "sessions" and (labelled_by := _labelled_by(workspace, result)):
        personae = _persona_model(*labelled_by)
        inputs.append(labelled_by[0])
    edition = model.params.get("edition", 1) if model else EDITION
    links = workspace.latest(kinds.RISK_LINKS)
    play, origins = _prepared(workspace, result, to_json(personae), links, workspace.time_zone, edition)
    return CardedPlay(play, source, inputs, personae, origins)


@lru_cache(maxsize=1)  # markers and scores, or training and scores, come one after the other
def _prepared(
    workspace: Workspace, result: AnyResult, personae: str, links: Links | None, zone: str, edition: int
) -> tuple[Play, frozenset[str]]:
    rated = result.kind == kinds.RISK_RATINGS
    rows = read_frame(result, "ratings") if rated else _with_personae(workspace, result, json.loads(personae))
    if rows.empty:
        raise _no_play("ratings" if rated else "sessions")
    return prepare(rows, links and read_frame(links, "links"), zone, edition), origins_of(rows["player_id"].unique())


def source_for(workspace: Workspace, players: pd.Index) -> str | None:
    """The source that knows the most of these players."""
    found, links = sources(workspace), current_links(workspace)

    def known(source: str) -> int:
        result, names = found[source], ["player_id"]
        ids = (
            read_frame(result, source, columns=names)
            if source == "ratings"
            else load_sessions(result, names, weak=True)
        )
        return int(players.isin(owners(ids["player_id"].dropna().drop_duplicates(), links)).sum())

    return max(found, key=known) if len(found) > 1 else None


def _no_play(source: str | None) -> UserError:
    if source == "sessions":
        return UserError(
            "There are no sessions with players.", "Load a carded log and cut it.", command="egm sessionize"
        )
    cause = "There are no player ratings." if source else "There is no carded play yet."
    remedy = "Add some." if source else "Load a log with a player column and cut it into sessions, or add ratings."
    return UserError(cause, remedy, command="egm risk ratings FILE")


def _as_learnt(workspace: Workspace, model: RiskModel, newest: AnyResult) -> AnyResult:
    """The newest play in the model's own terms. Another session rule or currency changes what its markers mean."""
    then = model.source(newest.kind)
    if newest.kind == kinds.RISK_RATINGS:
        learnt, rated = rated_in(then.summary), rated_in(newest.summary)
        if learnt and rated and learnt.isdisjoint(rated):
            before, now = (Currency(codes).code or sign_of(codes) for codes in (learnt, rated))
            raise UserError(f"The model learnt from money in {before}, and the ratings are in {now}.", "Train another.")
        return newest
    for sessions in (newest, *reversed(workspace.results(kinds.SESSIONS))):
        if (
            settings_of(sessions) == settings_of(then)
            and sessions.source(kinds.LEDGER).id >= newest.source(kinds.LEDGER).id
        ):
            return sessions
    raise UserError(
        f"Risk model {model.id} learnt from sessions that were cut by other thresholds than today's, and would "
        "misjudge their number and length.",
        "Train it again on the same screens.",
        command="egm risk train --screens FILE",
    )


def _labelled_by(workspace: Workspace, sessions: Sessions) -> tuple[AnyResult, Sequence[Persona]] | None:
    """The published version or the clustering that gives these sessions their personae, with those personae."""
    # A persona of people rests on all of a player's play, and would bring later months into any window.
    if personae_are_of_people(workspace):
        return None
    if published := workspace.latest(kinds.PERSONAE):
        return published, published_personae(published)
    labelled = labels_of(workspace, sessions)
    return (labelled.inputs[0], labelled.personae) if labelled.personae else None


def _persona_model(source: AnyResult, personae: Sequence[Persona]) -> dict[str, Any]:
    # Copied into each risk model, so that renaming or publishing again cannot change what its markers mean.
    clustering = source.source(kinds.CLUSTERING) if source.kind == kinds.PERSONAE else source
    names = [[cluster, persona.name] for persona in personae if persona.playstyle for cluster in persona.clusters]
    return {"model": load_model(clustering).to_json(), "names": names, "formulas": clustering.params.get("formulas")}


def _with_personae(workspace: Workspace, sessions: Sessions, personae: dict[str, Any] | None) -> pd.DataFrame:
    model = ClusterModel.from_json(personae["model"]) if personae else None
    features = [name for name in FEATURES if name in NUMBERS or (model and name in model.features)]
    rows = carded_play(workspace, sessions, [*DESCRIBING, *features])
    if personae and model:
        names = dict(personae["names"])
        if unstored := [name for name in model.features if name not in rows]:
            rows = rows.merge(read_features(sessions, unstored, personae.get("formulas")), how="left", on="session_id")
        kept = rows["weak_reason"].isna() & rows["session_id"].notna() & model.knows(rows.dropna(axis=1, how="all"))
        own, clusters = rows[list(model.features)], np.zeros(len(rows), np.int32)
        pieces = [piece for piece in np.array_split(np.flatnonzero(kept), len(rows) // PIECE_ROWS + 1) if len(piece)]
        for piece, found in zip(pieces, parallel.each(lambda at: model.assign(own.take(at)), pieces), strict=True):
            clusters[piece] = found
        rows = rows.drop(columns=[name for name in model.features if name not in NUMBERS])
        named = pd.Series(names, dtype=pd.CategoricalDtype(sorted(set(names.values()))))
        rows["persona"] = named.reindex(clusters).set_axis(rows.index).where(kept)
    # Weak sessions keep their money. Only the length of one that stood idle says nothing of the player.
    stood_idle = rows["weak_reason"].isin(["mostly_idle", "too_long"])
    has_bets = rows["bets"] > 0
    return rows.assign(
        played=has_bets | (rows["wagered"] > 0),
        duration=rows["duration"].mask(stood_idle),
        **{name: rows[name].where(has_bets) for name in ("mean_stake", "max_stake", "top_stake_share")},
    )
