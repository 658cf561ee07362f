"""The personae summed up: exactly for researchers, or with nothing about one player or a small group for partners."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.personae import privacy
from egm_core.personae.cluster_figures import ClusterFigures
from egm_core.personae.mix import Standout, local_times, mix
from egm_core.personae.movement import movement
from egm_core.personae.persona import Persona
from egm_core.personae.profiles import profile
from egm_core.personae.sentences import PHRASES, contrasts

REST = -9  # the group of all sessions outside the personae that are shown
COLUMNS = ("machine_id", "player_id", "venue_id", "game_id", "start", "duration", "wagered")
TABLES = ("profiles", "mix", "movement")

# Given the names of features and some sessions' ids, each feature with its values in those sessions.
Features = Callable[[Sequence[str], np.ndarray], Iterable[tuple[str, np.ndarray]]]


@dataclass(frozen=True)
class Card:
    group: int  # a persona's id, or REST
    sessions: int
    session_share: float
    time_share: float | None  # None if it is hidden, or no time passed at all
    money_share: float | None
    contrasts: list[tuple[str, str, str]]  # what its players do, their figure, and everyone else's


@dataclass(frozen=True)
class Overview:
    cards: list[Card]  # the largest persona first, and REST last
    profiles: pd.DataFrame  # group, feature, median, and the chance against each group
    mix: pd.DataFrame
    movement: pd.DataFrame
    effects: dict[str, float]
    standouts: dict[str, Standout]
    days: list[str]  # the first and the last
    time_zone: str
    carded: bool
    exact: bool
    partial: bool = False  # it is narrowed, and leaves out sessions that are no safe group yet

    @property
    def sessions(self) -> int:
        return sum(card.sessions for card in self.cards)

    def write(self, folder: Path) -> None:
        for name in TABLES:
            getattr(self, name).to_parquet(folder / f"{name}.parquet", index=False)
        facts = {name: value for name, value in vars(self).items() if name not in TABLES}
        (folder / "overview.json").write_text(json.dumps(facts, default=asdict), encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> "Overview":
        facts = json.loads((folder / "overview.json").read_text(encoding="utf-8"))
        tables = {name: pd.read_parquet(folder / f"{name}.parquet") for name in TABLES}
        facts["cards"] = [Card(**card) for card in facts["cards"]]
        facts["standouts"] = {name: Standout(**standout) for name, standout in facts["standouts"].items()}
        return cls(**facts | tables)


def overview(
    sessions: pd.DataFrame, clusters: np.ndarray, personae: Sequence[Persona], time_zone: str, exact: bool = False,
    veil: privacy.Veil | None = None, features: Features | None = None,
) -> Overview:  # fmt: skip
    """Sum up `sessions`, which have `session_id`, `COLUMNS` and a number each in `clusters`.

    The `features` of `PHRASES` are read one at a time, or else are columns too. A narrowed page has a `veil`, and
    follows neither machines nor players.
    """
    person, group, shown = privacy.people(sessions["player_id"]), np.full(len(sessions), REST, np.int32), {}
    veiled = veiled_rest = np.zeros(len(sessions), bool)
    if veil:
        veiled = (veil() | veil("persona"))[sessions.index].to_numpy()
        veiled_rest = veil(playstyle=False)[sessions.index].to_numpy()

    def may_show(member: np.ndarray) -> bool:
        return bool(member.any()) if exact else privacy.is_safe(person[member], privacy.FEWEST_IN_A_PERSONA)

    for persona in personae:
        member = np.isin(clusters, persona.clusters)
        if persona.playstyle and may_show(member) and not veiled[member].any():
            group[member], shown[persona.id] = persona.id, member.sum()
    if not shown:
        return Overview([], pd.DataFrame(), pd.DataFrame(), pd.DataFrame(), {}, {}, [], time_zone, False, exact)
    sessions = sessions.assign(group=group, person=person)
    playstyles = sorted(shown, key=lambda number: -shown[number])
    groups = [*playstyles, REST]
    # One veiled kind of play, alone among the rest, would show under another name.
    rest = group == REST
    if not may_show(rest) or ((veiled | veiled_rest)[rest].any() and _mostly_one(clusters[rest], personae)):
        # Left out of the totals too, or they could be had by subtraction.
        sessions, groups = sessions[group != REST], playstyles
    ids = sessions["session_id"].to_numpy()
    columns = features(list(PHRASES), ids) if features else ((name, sessions[name].to_numpy(float)) for name in PHRASES)
    profiles = profile(ClusterFigures.of_columns(ids, sessions["group"].to_numpy(), columns), {n: n for n in groups})
    sessions = sessions.assign(**local_times(sessions["start"], time_zone))
    sizes = sessions.groupby("group").size()
    time, money = (_shares(sessions, name, exact) for name in ("duration", "wagered"))
    if not exact:
        sizes[:] = privacy.rounded(sizes.to_numpy())
        profiles.table[["median", "others"]] = profiles.table[["median", "others"]].map(privacy.roughly)
    cards = [
        Card(n, int(sizes[n]), sizes[n] / sizes.sum(), time.get(n), money.get(n), contrasts(profiles.of(n)))
        for n in groups
    ]
    table = profiles.table[["median"]].join(profiles.pairs.rename(columns=str).round(2)).reset_index()
    # The rest is small nearly everywhere, and would leave most rows with something hidden.
    placed = sessions[["machine_id", "venue_id", "game_id", "weekday", "hour", "week", "group", "person"]]
    mixed, effects, standouts = mix(placed[placed["group"] != REST], playstyles, exact, veil)
    # A few sessions at either end do not set the period, or their dates would show.
    few = 0 if exact else privacy.SMALLEST // 2 - 1
    ends = sessions["start"].nsmallest(few + 1), sessions["start"].nlargest(few + 1)
    days = [f"{end.iloc[-1].tz_convert(time_zone):%Y-%m-%d}" for end in ends]
    carded, moves = (
        bool(sessions["player_id"].notna().any()),
        movement(sessions[: 0 if veil else None], playstyles, exact),
    )
    return Overview(cards, table, mixed, moves, effects, standouts, days, time_zone, carded, exact)


def _mostly_one(clusters: np.ndarray, personae: Sequence[Persona]) -> bool:
    """Whether all but a few of these sessions are of one playstyle, or of none."""
    sizes = [np.isin(clusters, persona.clusters).sum() for persona in personae if persona.playstyle]
    return len(clusters) - max(*sizes, len(clusters) - sum(sizes)) < privacy.SMALLEST


def _shares(sessions: pd.DataFrame, name: str, exact: bool) -> dict[int, float]:
    if exact:
        return (sessions.groupby("group")[name].sum() / sessions[name].sum()).dropna().to_dict()
    return privacy.shares(sessions[name], sessions["group"], sessions["person"])
