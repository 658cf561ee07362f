"""The overview in a venue manager's words. The partner's page and the report both show this, and nothing else."""

from calendar import day_name
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

import pandas as pd

from egm_core import wording
from egm_core.origins import SIMULATED
from egm_core.personae.mix import DIMENSIONS, NOT_RECORDED
from egm_core.personae.narrowing import Narrowing
from egm_core.personae.overview import REST, Overview
from egm_core.personae.persona import OTHER, Persona
from egm_core.personae.privacy import FEWEST_IN_A_PERSONA, SMALLEST
from egm_core.personae.profiles import size_of
from egm_core.personae.sentences import PHRASES, amount, has_pace

REST_COLOUR = "#8C8C8C"
HIDDEN = "Hidden"
PRIVACY = (
    f"To protect players, counts are rounded to the nearest {SMALLEST} and other figures are rounded too. A figure is "
    f"hidden if it rests on fewer than {SMALLEST} sessions, on only a few people, or mostly on one."
)
NARROW = "There is too little play here to show without giving away a few players. Choose a wider period or place."
TOO_FEW = f"No persona has {SMALLEST} sessions by enough different people yet, so there is nothing to show."
_WHERE = {"venue": "At {}", "weekday": "On {}s", "hour": "In the hour from {}"}
_STRENGTHS = (
    (0.3, "differs greatly"),
    (0.15, "differs clearly"),
    (0.05, "differs a little"),
    (0, "shows no clear difference"),
)


@dataclass(frozen=True)
class PartnerPage:
    overview: Overview
    published: tuple[Persona, ...]
    version: int
    created: datetime
    drift: bool
    behind: bool  # there are newer logs
    unassignable: bool  # and their sessions cannot be assigned
    origins: frozenset[str]
    sign: str = "$"  # of the currency
    narrowing: Narrowing = field(default_factory=Narrowing)
    people: bool = False  # each persona is a kind of carded player, and holds all of their sessions
    shapes: dict[int, str] = field(default_factory=dict)  # in words, where the personae are shapes of play

    @property
    def simulated(self) -> bool:
        return SIMULATED in self.origins

    @cached_property
    def groups(self) -> dict[int, Persona]:
        """What has a card, in the cards' order."""
        whose = "Play without a card, by players with too little play, or" if self.people else "Play"
        rest = Persona(REST, OTHER, f"{whose} that fits none of the personae shown here.", (), REST_COLOUR, False)
        known = {persona.id: persona for persona in (*self.published, rest)}
        return {card.group: known[card.group] for card in self.overview.cards}

    @property
    def personae(self) -> list[Persona]:
        return list(self.playstyles.values())

    @property
    def playstyles(self) -> dict[int, Persona]:
        return {group: persona for group, persona in self.groups.items() if persona.playstyle}

    @property
    def scope(self) -> str:
        first, last = (_day(date.fromisoformat(day)) for day in self.overview.days)
        period = f"on {first}" if first == last else f"from {first} to {last}"
        place = f" ({self.narrowing.place})" if self.narrowing.place else ""
        kind = "a kind of player with a card" if self.people else "a way of playing"
        return (
            f"About {wording.count(self.overview.sessions, 'session')} {period}{place}. A session is one person's "
            f"spell of play, and a persona is {kind}. Version {self.version}, published on "
            f"{_day(self.created)}."
        )

    @property
    def notices(self) -> list[str]:
        small = [p.name for p in self.published if p.playstyle and p.id not in self.groups]
        unshown = "Not shown here, to protect small groups" if self.narrowing else "Too few sessions or people to show"
        return [
            text
            for text, applies in (
                (
                    "Recent play differs from the play in which these personae were found. They may need a fresh look.",
                    self.drift,
                ),
                (
                    "The newest logs are not included: they lack details that these personae depend on.",
                    self.unassignable,
                ),
                ("The newest logs are not included yet.", self.behind and not self.unassignable),
                (f"{unshown}: {', '.join(small)}.", small),
                (
                    "Some play is left out until more has come: where a venue's new sessions are few, or mostly one "
                    "person's, they are counted only on the pages for all venues.",
                    self.overview.partial,
                ),
            )
            if applies
        ]

    def cards(self) -> pd.DataFrame:
        rows = [
            (self.groups[card.group].name, card.sessions, card.session_share, card.time_share, card.money_share)
            for card in self.overview.cards
        ]
        table = pd.DataFrame(rows, columns=["Persona", "Sessions", "Sessions, %", "Playing time, %", "Money staked, %"])
        return table.assign(**(100 * table.iloc[:, 2:].astype(float)).round(1))

    def medians(self, group: int) -> pd.Series:
        """By feature."""
        return self._profile(group)["median"]

    def typical(self, group: int) -> str:
        """A card's line about the middle session."""
        median = self.medians(group)
        bets = wording.count(round(median["bets"]), "bet")
        return f"{wording.duration(median['duration'])}, {bets} of about {wording.money(median['mean_stake'])}"

    def side_by_side(self, first: Persona, second: Persona) -> pd.DataFrame:
        """A typical session of each on every measure, the largest difference first."""
        ours, theirs = self._profile(first.id), self._profile(second.id)
        chances = ours[str(second.id)]
        if not has_pace(ours.at["bets_per_minute", "median"], theirs.at["bets_per_minute", "median"]):
            chances = chances.drop("bets_per_minute")
        rows = []
        for feature in (chances - 0.5).abs().sort_values(ascending=False, kind="stable").index:
            chance, size = chances[feature], size_of(chances[feature])
            ahead, times = first if chance > 0.5 else second, round(100 * max(chance, 1 - chance))
            meaning = f"{ahead.name}: they {PHRASES[feature].more} ({times} times in 100)"
            rows.append(
                [
                    PHRASES[feature].label,
                    *(amount(feature, side.at[feature, "median"]) for side in (ours, theirs)),
                    *(("Little", "") if size == "negligible" else (size.capitalize(), meaning)),
                ]
            )
        names = [f"{persona.name}, typically" for persona in (first, second)]
        return pd.DataFrame(rows, columns=["Per session", *names, "Difference", "In other words"])

    @staticmethod
    def how_to_compare(first: Persona, second: Persona) -> str:
        return (
            f"“80 times in 100” means: pick one session of {first.name} and one of {second.name} at random, and this "
            "is how often it holds, with ties shared equally. 50 would be no difference."
        )

    def venues(self) -> list[str]:
        """Those whose machines are listed."""
        mix = self.overview.mix
        return list(mix.loc[mix["dimension"] == "machine", "venue"].unique())

    def mix(self, dimension: str, venue: str | None = None) -> pd.DataFrame:
        """`label`, `venue`, `pooled`, `sessions`, and each group's share under its id, NaN where hidden."""
        rows = self.overview.mix[self.overview.mix["dimension"] == dimension]
        rows = rows if venue is None else rows[rows["venue"] == venue]
        rows = rows[["label", "venue", "pooled", "sessions"]].join(self._shares(rows, "sessions"))
        if not DIMENSIONS[dimension].in_time:
            rows = rows.sort_values(["pooled", "sessions"], ascending=[True, False], kind="stable")
        return rows.reset_index(drop=True)

    def through_time(self, dimension: str) -> pd.DataFrame:
        """Each group's share at every hour, weekday or week, NaN where it is not shown."""
        rows = self.mix(dimension).query("not pooled").set_index("label")[list(self.playstyles)]
        if dimension == "week" and len(rows):
            return rows.reindex(pd.date_range(rows.index[0], rows.index[-1], freq="7D").strftime("%Y-%m-%d"))
        return rows.reindex(list(day_name) if dimension == "weekday" else [f"{hour:02}:00" for hour in range(24)])

    def beside_everything(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows of `mix` to draw, after one for all sessions. Machines of several venues say where they stand."""
        if rows["venue"].nunique() > 1:
            rows = rows.assign(label=rows["label"] + " (" + rows["venue"] + ")")
        sizes = self._sizes()
        everything = pd.DataFrame([{"label": "Overall", "sessions": sizes.sum(), **(sizes / sizes.sum())}])
        return pd.concat([everything, rows], ignore_index=True)

    def mix_note(self, dimension: str) -> str:
        notes = {
            f"A session counts when it began, in {self.overview.time_zone} time.": DIMENSIONS[dimension].in_time,
            "A line breaks where a share is hidden.": DIMENSIONS[dimension].in_time and not self.overview.exact,
            "A session counts under the game that it played most.": dimension == "game",
            f"“{OTHER}” are left out.": REST in self.groups,
            f"Each persona's sessions are first rounded to the nearest {SMALLEST}, so a small share can jump "
            "by chance.": not self.overview.exact,
        }
        return " ".join(note for note, applies in notes.items() if applies)

    def mix_table(self, dimension: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Rows of `mix` under headings."""
        venues = {"Venue": rows["venue"]} if dimension == "machine" and self.venues() != [NOT_RECORDED] else {}
        heading = DIMENSIONS[dimension].heading
        shares = {f"{persona.name}, %": self._percents(rows[group]) for group, persona in self.playstyles.items()}
        return pd.DataFrame({**venues, heading: rows["label"], "Sessions": rows["sessions"], **shares})

    def mix_summary(self, dimension: str) -> str:
        """How much the mix differs, and the plainest case of it."""
        effect, noun = self.overview.effects[dimension], DIMENSIONS[dimension].label.lower()
        strength = next(words for bound, words in _STRENGTHS if effect >= bound)
        overall = f"The mix of personae {strength} from {noun} to {noun}."
        if dimension not in self.overview.standouts:
            return overall
        return self.standout(dimension) + f" {overall}" * (effect >= _STRENGTHS[-2][0])

    def standout(self, dimension: str) -> str:
        standout, noun = self.overview.standouts[dimension], DIMENSIONS[dimension].label.lower()
        name, share, otherwise = self.groups[standout.group].name, standout.share, standout.otherwise
        if dimension == "week":
            change, week = "rose" if standout.rose else "fell", _day(date.fromisoformat(standout.label))
            return f"{name} {change} from {otherwise} of sessions to {share}, from the week of {week} on."
        where = _WHERE.get(dimension, "On {}").format(standout.label)
        return f"{where}, {share} of sessions are {name}, against {otherwise} for the other {noun}s."

    def steps(self) -> list[str]:
        """The steps of time for which movement can be shown."""
        return [] if self.people else list(self.overview.movement["step"].unique())

    @property
    def why_no_movement(self) -> str:
        if self.people:
            return "These personae describe people, by all of their play so far, so moves between them are not shown."
        if self.narrowing:
            return "Returning players are followed only across all venues and months."
        if self.overview.carded:
            return f"Too few carded players came back to show this: each figure needs at least {FEWEST_IN_A_PERSONA}."
        return "These logs have no player cards, so nobody can be followed from one session to the next."

    def movement(self, step: str) -> pd.DataFrame:
        """By the persona before: `moves`, and the share that go to each persona under its id, NaN where hidden."""
        rows = self.overview.movement[self.overview.movement["step"] == step].set_index("before")
        return rows[["moves"]].join(self._shares(rows, "moves"))

    def movement_table(self, step: str) -> pd.DataFrame:
        rows = self.movement(step)
        shares = {f"Next: {persona.name}, %": self._percents(rows[persona.id]) for persona in self.personae}
        names = [self.groups[group].name for group in rows.index]
        return pd.DataFrame({"Played as": names, "Times followed": rows["moves"], **shares}).reset_index(drop=True)

    def movement_summary(self, step: str) -> str:
        rows = self.movement(step)
        shares = rows.drop(columns="moves").stack().dropna()
        before, after = (shares * rows["moves"].reindex(shares.index, level=0)).idxmax()
        then = "the same" if before == after else self.groups[after].name
        return (
            f"Each row follows carded players into the next {step} in which they played. For example, after a {step} "
            f"as {self.groups[before].name}, the next is {then} {wording.percent(shares[before, after])} of the time."
        )

    def _percents(self, shares: pd.Series) -> pd.Series:
        return (100 * shares).round(1 if self.overview.exact else 0).mask(shares < 0.01, (100 * shares).round(1))

    def _shares(self, rows: pd.DataFrame, total: str) -> pd.DataFrame:
        """Rounded counts need not add up to their rounded total, and their shares must not pass 100%."""
        counts = pd.DataFrame({group: rows[str(group)] for group in self.playstyles})
        shown = counts.sum(axis=1)
        return counts.div(shown.where(counts.notna().all(axis=1) | (shown > rows[total]), rows[total]), axis=0)

    def _sizes(self) -> pd.Series:
        return pd.Series({card.group: card.sessions for card in self.overview.cards if card.group != REST})

    def _profile(self, group: int) -> pd.DataFrame:
        return self.overview.profiles[self.overview.profiles["group"] == group].set_index("feature")


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"
