"""All that partners may see of the personae. Nothing here is about one session, one player or a small group."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.personae.digest import ClusterFigures
from egm_core.personae.mix import local_times, mix
from egm_core.personae.movement import movement
from egm_core.personae.persona import Persona
from egm_core.personae.privacy import SMALLEST
from egm_core.personae.profiles import profile
from egm_core.personae.sentences import PHRASES, contrasts

REST = -9  # the group of all sessions outside the personae that are shown
COLUMNS = ("machine_id", "player_id", "venue_id", "game_id", "start", *PHRASES)
TABLES = ("profiles", "mix", "movement")


@dataclass(frozen=True)
class Card:
    group: int  # a persona's id, or REST
    sessions: int
    session_share: float
    time_share: float | None  # None if no time passed at all
    money_share: float | None
    contrasts: list[tuple[str, str, str]]  # what its players do, their figure, and everyone else's


@dataclass(frozen=True)
class Overview:
    cards: list[Card]  # the largest persona first, and REST last
    profiles: pd.DataFrame  # group, feature, low, median, high, and the chance against each group
    mix: pd.DataFrame
    movement: pd.DataFrame
    effects: dict[str, float]
    days: list[str]  # the first and the last
    time_zone: str
    carded: bool

    @property
    def sessions(self) -> int:
        return sum(card.sessions for card in self.cards)

    def write(self, folder: Path) -> None:
        for name in TABLES:
            getattr(self, name).to_parquet(folder / f"{name}.parquet", index=False)
        facts = {name: value for name, value in vars(self).items() if name not in TABLES}
        (folder / "overview.json").write_text(json.dumps(facts | {"cards": list(map(asdict, self.cards))}))

    @classmethod
    def read(cls, folder: Path) -> "Overview":
        facts = json.loads((folder / "overview.json").read_text())
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in TABLES}
        return cls(**facts | tables | {"cards": [Card(**card) for card in facts["cards"]]})


def overview(sessions: pd.DataFrame, clusters: np.ndarray, personae: Sequence[Persona], time_zone: str) -> Overview:
    """Sum up `sessions`, which have `COLUMNS` and a number each in `clusters`."""
    group, shown = np.full(len(sessions), REST), {}
    for persona in personae:
        member = np.isin(clusters, persona.clusters)
        if persona.playstyle and member.sum() >= SMALLEST:
            group[member], shown[persona.id] = persona.id, member.sum()
    if not shown:
        return Overview([], pd.DataFrame(), pd.DataFrame(), pd.DataFrame(), {}, [], time_zone, False)
    sessions = sessions.assign(group=group)
    playstyles = sorted(shown, key=lambda number: -shown[number])
    groups = [*playstyles, REST]
    if (group == REST).sum() < SMALLEST:
        # Left out of the totals too, or they could be had by subtraction.
        sessions, groups = sessions[group != REST], playstyles
    sessions = sessions.join(local_times(sessions["start"], time_zone))
    profiles = profile(ClusterFigures.of(sessions, sessions["group"].to_numpy(), list(PHRASES)), {n: n for n in groups})
    totals = sessions.groupby("group").agg(n=("duration", "size"), time=("duration", "sum"), money=("wagered", "sum"))
    shares = (totals / totals.sum()).astype(object).where(lambda table: table.notna(), None)
    cards = [Card(n, int(totals.at[n, "n"]), *shares.loc[n], contrasts(profiles.of(n))) for n in groups]  # type: ignore[call-arg]
    table = profiles.table[["low", "median", "high"]].join(profiles.pairs.rename(columns=str)).reset_index()
    # The rest is small nearly everywhere, and to hide it there would hide a persona with it.
    mixed, effects = mix(sessions[sessions["group"] != REST], playstyles)
    days = [f"{time.tz_convert(time_zone):%Y-%m-%d}" for time in (sessions["start"].min(), sessions["start"].max())]
    carded = bool(sessions["player_id"].notna().any())
    return Overview(cards, table, mixed, movement(sessions, playstyles), effects, days, time_zone, carded)
