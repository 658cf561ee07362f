"""What risk markers are computed from: carded sessions or player ratings, and the links between cards."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.clustering.model import ClusterModel
from egm_core.errors import UserError
from egm_core.origins import SIMULATED_PREFIX
from egm_core.progress import Progress, silent
from egm_core.results.personae import current_personae
from egm_core.risk import cards, ratings
from egm_core.risk.play import Play, prepare
from egm_core.risk.settings import DATE_ORDER, SOURCE
from egm_core.steps.clustering import load_model
from egm_core.steps.personae import session_personae
from egm_core.steps.sessions import carded_play, load_sessions
from egm_core.store import kinds
from egm_core.store.records import AnyResult, to_json
from egm_core.store.workspace import Workspace
from egm_core.tables import columns
from egm_core.tables.reading import read_table

RATINGS, LINKS = "ratings.parquet", "links.parquet"
NO_PLAY = {
    "sessions": "There are no sessions with a player_id. Load a carded log, then run: egm sessionize",
    "ratings": "There are no player ratings. Add them on the Risk page, or run: egm risk ratings FILE",
    None: "There is no carded play yet. Load a log with a player_id column and run `egm sessionize`, "
    "or add player ratings with `egm risk ratings FILE`.",
}


@dataclass(frozen=True)
class Loaded:
    play: Play
    source: str
    inputs: list[AnyResult]
    personae: dict[str, Any] | None  # the persona model behind the persona mix, as JSON values
    simulated: bool


@contextmanager
def reading(path: str | Path) -> Iterator[pd.DataFrame]:
    """A user's table by its line numbers. A complaint about it inside the block names the file."""
    table = read_table(path).frame
    try:
        if table.empty:
            raise UserError("It has no rows.")
        yield table
    except UserError as error:
        raise UserError(f"{Path(path).name}: {error}") from None


def add_ratings(
    workspace: Workspace,
    *,
    file: str | Path,
    mapping: Mapping[str, str] | None = None,
    date_order: str | None = None,
    replace: bool = False,
    progress: Progress = silent,
) -> AnyResult:
    """Add a file of player ratings to the earlier ones, or with `replace` start again from it.

    `mapping` gives the column of any field of `risk.ratings.FIELDS` whose name is not a usual one.
    """
    progress(0, "Reading the ratings")
    earlier = None if replace else workspace.latest(kinds.RISK_RATINGS)
    with reading(file) as table:
        new, found = ratings.read_ratings(table, mapping or {}, workspace.time_zone, DATE_ORDER.check(date_order))
        before = pd.read_parquet(earlier.folder / RATINGS) if earlier else new.iloc[:0]
        rated = ratings.combine(before, new)
    with workspace.draft(kinds.RISK_RATINGS, [], {"file": Path(file).name, "columns": found}) as draft:
        rated.to_parquet(draft.folder / RATINGS)
        draft.summary = {
            "read": len(new),
            "added": len(rated) - len(before),
            "ratings": len(rated),
            "players": rated["player_id"].nunique(),
            "net_loss": round(rated["net_loss"].sum(min_count=1), 2),
            "without_stake": int(rated["mean_stake"].isna().sum()),
            "without_loss": int(rated["net_loss"].isna().sum()),
            "currency": next(iter(rated["currency"].dropna()), None),
            "first": rated["start"].min().tz_convert(workspace.time_zone).date(),
            "last": rated["end"].max().tz_convert(workspace.time_zone).date(),
            "simulated": is_simulated(rated["player_id"]),
        }
        return workspace.commit(draft)


def link_cards(
    workspace: Workspace, *, file: str | Path, replace: bool = False, progress: Progress = silent
) -> AnyResult:
    """Add a table of `old_card` and `new_card`, or of `card_id` and `player_id`, to the earlier links."""
    earlier = None if replace else workspace.latest(kinds.RISK_LINKS)
    with reading(file) as table:
        pairs = pd.concat([load_links(earlier), cards.read_links(table)], ignore_index=True).drop_duplicates()
        links = cards.resolve_links(pairs)
    with workspace.draft(kinds.RISK_LINKS, [], {"file": Path(file).name}) as draft:
        links.to_parquet(draft.folder / LINKS)
        draft.summary = {"cards": len(links), "players": links["player"].nunique()}
        return workspace.commit(draft)


def load_links(result: AnyResult | None) -> pd.DataFrame | None:
    return pd.read_parquet(result.folder / LINKS) if result else None


def sources(workspace: Workspace) -> dict[str, AnyResult]:
    """The carded play that the workspace has, the newer kind first."""
    sessions, rated = workspace.latest(kinds.SESSIONS), workspace.latest(kinds.RISK_RATINGS)
    found = {"sessions": sessions} if sessions and "players" in sessions.summary["traits"] else {}
    found |= {"ratings": rated} if rated else {}
    return dict(sorted(found.items(), key=lambda item: -item[1].id))


def source_for(workspace: Workspace, players: pd.Series) -> str | None:
    """The source that knows the most of these players."""
    links = load_links(workspace.latest(kinds.RISK_LINKS))

    def known(source: str, result: AnyResult) -> int:
        if source == "ratings":
            ids = pd.read_parquet(result.folder / RATINGS, columns=["player_id"])
        else:
            ids = load_sessions(result, ["player_id"], weak=True)
        return int(players.isin(cards.owners(ids["player_id"].dropna().drop_duplicates(), links)).sum())

    found = sources(workspace)
    return max(found, key=lambda source: known(source, found[source])) if len(found) > 1 else None


def load_play(workspace: Workspace, source: str | None = None, model: AnyResult | None = None) -> Loaded:
    """The latest play, with cards linked. Personae are the current ones, or those that `model` was trained with."""
    found = sources(workspace)
    source = SOURCE.check(source) or next(iter(found), None)
    if source is None or source not in found:
        raise UserError(NO_PLAY[source])
    result, linked = found[source], workspace.latest(kinds.RISK_LINKS)
    personae = None
    if source == "ratings":
        rows = pd.read_parquet(result.folder / RATINGS)
    else:
        personae = read_json(model, "personae") if model else _persona_model(workspace)
        rows = _carded(carded_play(workspace, result), personae)
    if rows.empty:
        raise UserError(NO_PLAY[source])
    play = prepare(rows, load_links(linked), workspace.time_zone)
    return Loaded(play, source, [result, *filter(None, [linked])], personae, result.simulated)


def closing_time(workspace: Workspace, date: str) -> pd.Timestamp:
    """The end of a day such as 2025-12-31, in the workspace's time zone."""
    try:
        day = pd.Series([pd.to_datetime(date, format="%Y-%m-%d").date().isoformat()], name="date")
    except ValueError:
        raise UserError(f"Write the date as year-month-day, such as 2025-12-31, not {date}.") from None
    return columns.closing_times(day, workspace.time_zone, None).iloc[0]


def is_simulated(ids: pd.Series | pd.Index) -> bool:
    return bool(ids.str.startswith(SIMULATED_PREFIX).any())


def read_json(result: AnyResult, name: str) -> Any:
    return json.loads((result.folder / f"{name}.json").read_text(encoding="utf-8"))


def write_json(folder: Path, name: str, value: Any) -> None:
    (folder / f"{name}.json").write_text(to_json(value), encoding="utf-8")


def _persona_model(workspace: Workspace) -> dict[str, Any] | None:
    # Copied into each risk model, so that renaming or clustering again cannot change what its markers mean.
    if not current_personae(workspace):
        return None
    labelled = session_personae(workspace)
    clustering = labelled.published.source(kinds.CLUSTERING) if labelled.published else labelled.inputs[0]
    names = [
        [cluster, persona.name] for persona in labelled.personae if persona.playstyle for cluster in persona.clusters
    ]
    return {"model": load_model(clustering).to_json(), "names": names}


def _carded(rows: pd.DataFrame, personae: dict[str, Any] | None) -> pd.DataFrame:
    if personae is not None:
        model, names = ClusterModel.from_json(personae["model"]), dict(personae["names"])
        kept = rows["weak_reason"].isna() & rows["session_id"].notna() & rows[list(model.features)].notna().all(axis=1)
        clusters = pd.Series(model.assign(rows[kept]) if kept.any() else [], rows.index[kept])
        rows["persona"] = pd.Categorical(clusters.map(names).reindex(rows.index), sorted(set(names.values())))
    # Weak sessions keep their money. Only the length of one that stood idle says nothing of the player.
    stood_idle = rows["weak_reason"].isin(["mostly_idle", "too_long"])
    has_bets = rows["bets"] > 0
    return rows.assign(
        played=has_bets | (rows["wagered"] > 0),
        duration=rows["duration"].mask(stood_idle),
        **{name: rows[name].where(has_bets) for name in ("mean_stake", "max_stake", "top_stake_share")},
    )
