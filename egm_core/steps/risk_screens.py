"""Screened players with their markers, from screens and play or from a ready table."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from egm_core.errors import UserError
from egm_core.risk.cards import owners
from egm_core.risk.cohort import Cohort
from egm_core.risk.player_table import PlayerTable, read_players
from egm_core.risk.screens import Screens, read_screens
from egm_core.risk.settings import DATE_ORDER
from egm_core.risk.windows import cohort_at
from egm_core.steps import risk_inputs
from egm_core.steps.risk_inputs import Loaded, closing_time, load_links, reading
from egm_core.store import kinds
from egm_core.store.records import AnyResult
from egm_core.store.workspace import Workspace

SAMPLE = "sample.parquet"


@dataclass(frozen=True)
class Screened:
    screens: Screens
    people: pd.DataFrame  # as `Screens.people` gives them
    cohort: Cohort  # with each window ending at its player's screen
    until: pd.Timestamp | None  # the newest screen, taken as the end of play if they have no dates
    loaded: Loaded | None  # None for a ready table
    left_out: dict[str, str]

    @property
    def simulated(self) -> bool:
        return self.loaded.simulated if self.loaded else risk_inputs.is_simulated(self.people.index)

    def last_day(self, time_zone: str) -> str:
        return (datetime.now(UTC) if self.until is None else self.until.tz_convert(time_zone)).date().isoformat()


@dataclass(frozen=True)
class Files:
    """Where screen results come from, and how to read them."""

    screens: str | Path | None = None
    table: str | Path | None = None
    label: str | None = None
    mapping: Mapping[str, str] | None = None
    date_order: str | None = None
    screen_date: str | None = None

    def players(self, workspace: Workspace) -> PlayerTable:
        links = load_links(workspace.latest(kinds.RISK_LINKS))
        with reading(self.table or "") as table:
            order = DATE_ORDER.check(self.date_order)
            return read_players(table, self.label, self.mapping or {}, links, workspace.time_zone, order)

    def screened(
        self, workspace: Workspace, settings: Mapping[str, Any], source: str | None, model: AnyResult | None = None
    ) -> Screened:
        if bool(self.screens) == bool(self.table) or bool(self.table) != bool(self.label):
            raise UserError(
                "Without screen results there are markers, and no risk model. "
                "Give either --screens FILE, or --table FILE with --label COLUMN."
            )
        if self.table:
            players = self.players(workspace)
            assert players.screens is not None
            people = self._people(workspace, players.screens, settings["cutoff"])
            until = people["date"].max() if people["date"].notna().any() else None
            return Screened(players.screens, people, players.cohort, until, None, players.left_out)
        links = load_links(workspace.latest(kinds.RISK_LINKS))
        with reading(self.screens or "") as table:
            order = DATE_ORDER.check(self.date_order)
            screens = read_screens(table, self.mapping or {}, links, workspace.time_zone, order)
        people = self._people(workspace, screens, settings["cutoff"])
        source = source or risk_inputs.source_for(workspace, people.index.to_series())
        loaded = risk_inputs.load_play(workspace, source, model)
        ends = people["date"].fillna(loaded.play.last)
        cohort = cohort_at(loaded.play, ends, settings)
        if cohort.facts.empty:
            raise UserError(_why_no_play(people, loaded, settings["window_months"]))
        return Screened(screens, people, cohort, ends[cohort.facts.index].max(), loaded, {})

    def _people(self, workspace: Workspace, screens: Screens, cutoff: int) -> pd.DataFrame:
        people = screens.people(cutoff)
        if people.empty:
            raise UserError("No row has a screen result.")
        if self.screen_date:
            people["date"] = people["date"].fillna(closing_time(workspace, self.screen_date))
        tomorrow = pd.Timestamp.now("UTC") + pd.Timedelta(days=2)
        if (people["date"] > tomorrow).any() and not risk_inputs.is_simulated(people.index):
            player = people["date"].idxmax()
            raise UserError(f"The screen of {player} is dated {people['date'].max().date()}, which is in the future.")
        return people


def drawn(screens: Screens, given: Mapping[str, Any]) -> dict[str, Any]:
    """How the sample was drawn, and the prevalence to weight it to (specification 4)."""
    if given["sampling"] == "random" and screens.sampling == "self-selected":
        raise UserError("The file says that some players are self-selected, so the sample cannot be called random.")
    sampling = given["sampling"] or screens.sampling
    if sampling == "self-selected" and given["prevalence"] is None:
        raise UserError(
            "A self-selected sample flatters every figure until it is weighted. Give the prevalence: the share of "
            "regular players who would screen positive, such as --prevalence 0.1."
        )
    return {"sampling": sampling, "prevalence": given["prevalence"]}


def load_sample(model: AnyResult) -> pd.DataFrame:
    """A model's screened players, by `player_id`: `positive`, `holdout`, `score`, and whether each was `used`."""
    return pd.read_parquet(model.folder / SAMPLE)


def by_owner(workspace: Workspace, people: pd.DataFrame) -> pd.DataFrame:
    """The same rows under the ids that their cards are linked to now."""
    return people.set_axis(pd.Index(owners(people["card"], load_links(workspace.latest(kinds.RISK_LINKS)))))


def _why_no_play(people: pd.DataFrame, loaded: Loaded, months: int) -> str:
    if not people.index.isin(loaded.play.players).any():
        return (
            f"None of the screened players is in the {loaded.source}. The screens have ids such as {people.index[0]}, "
            f"and the {loaded.source} such as {loaded.play.players[0]}. Link them with `egm risk links FILE`, or "
            "name another column with --map player_id=COLUMN."
        )
    return (
        f"No screened player played in the {months} months before their screen. The screens run from "
        f"{people['date'].min().date()} to {people['date'].max().date()}, and play ends on {loaded.play.last.date()}."
    )
