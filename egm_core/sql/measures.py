"""The one table of what can be measured of a group of sessions, each with its 95% interval.

An interval allows for one person having many sessions: it counts cards, and a session with no card as a person.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.results.formulas import as_feature
from egm_core.sessions.features import FEATURES, Feature, available
from egm_core.sql.bands import LATE_NIGHT
from egm_core.sql.breakdowns import Breakdown
from egm_core.sql.cube import Cube, named

LEAST_PEOPLE = 5  # for an interval
MOST_GROUPS = 100_000
_HOURS = "duration / 3600"
_PERSON = "if(player_id IS NULL, hash(session_id), hash(player_id))"


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str
    top: str  # SQL for a session's part, which is summed
    bottom: str = ""  # and for what that sum is divided by. A total has none
    form: str = "sum"  # or people, proportion or median
    needs: str = ""  # a trait of the logs

    @property
    def is_total(self) -> bool:
        return not self.bottom

    @property
    def counts_weak(self) -> bool:
        """Money, hours and players must agree with the operator's books. Only a kept session is surely one session."""
        return self.is_total and self.top != "1"


MEASURES = {
    "sessions": Measure("Sessions", "", "1"),
    "players": Measure("Players with a card", "", "if(player_id IS NULL, NULL, 1)", form="people", needs="players"),
    "wagered": Measure("Money staked", "$", "wagered"),
    "won": Measure("Money won", "$", "won", needs="wins"),
    "net_loss": Measure("Money lost", "$", "net_loss", needs="wins"),
    "hours": Measure("Hours played", "", _HOURS),
    "loss_per_hour": Measure("Loss an hour", "$", "net_loss", _HOURS, needs="wins"),
    "wagered_per_hour": Measure("Staked an hour", "$", "wagered", _HOURS),
    "late_night": Measure(
        "Late-night share of sessions", "share", f"(time_band = '{LATE_NIGHT}')::INT", "1", "proportion"
    ),
}
STATISTICS = ("mean", "median")


def measures(cube: Cube) -> dict[str, Measure]:
    return {name: one for name, one in MEASURES.items() if one.needs in ("", *cube.sessions.summary["traits"])}


def numbers(cube: Cube) -> dict[str, Feature]:
    """The features that these sessions have, then the user's formulas and own columns of numbers."""
    found = {name: FEATURES[name] for name in available(cube.sessions.summary["traits"])}
    found |= {name: as_feature(name, formula) for name, formula in cube.rows.formulas.items()}
    found |= {name: Feature(name, name, "", "") for name, own in cube.rows.own.items() if own.type != "VARCHAR"}
    return {name: feature for name, feature in found.items() if name in cube.columns}


def measure(cube: Cube, name: str) -> Measure:
    """One of `measures`, or a feature's mean or median, as in `median:duration`."""
    statistic, _, column = name.partition(":")
    if statistic in STATISTICS and (feature := numbers(cube).get(column)):
        found = Measure(f"{feature.label} ({statistic})", feature.unit, named(column), "1")
        return replace(found, form="median") if statistic == "median" else found
    if name not in (known := measures(cube)):
        remedy = f"Choose from {', '.join(known)}, or a feature's mean or median, as in median:duration."
        raise UserError(f"These sessions have no measure {name}.", remedy)
    return known[name]


def estimate(cube: Cube, what: Measure, by: Sequence[Breakdown], condition: str) -> pd.DataFrame:
    """A row for each group that has a value: its text under 0 and 1, `value`, `low`, `high`, `sessions`, `people`."""
    keys = "".join(f"{one.sql} AS key{place}, " for place, one in enumerate(by)) or "0 AS key0, "
    groups = ", ".join(f"key{place}" for place in range(len(by) or 1))
    chosen = (
        f"chosen AS (SELECT {keys}{_PERSON} AS person, ({what.top})::DOUBLE AS y, ({what.bottom or 0})::DOUBLE AS x"
        f" FROM sessions WHERE {condition} AND ({what.top}) IS NOT NULL)"
    )
    texts = "".join(f'{replace(one, sql=f"key{place}").text} AS "{place}", ' for place, one in enumerate(by))
    sql = (_median if what.form == "median" else _sums)(what, chosen, groups, texts)
    found = cube.query(f"{sql} ORDER BY {groups} LIMIT {MOST_GROUPS + 1}")
    if len(found) > MOST_GROUPS:
        raise UserError(f"That makes more than {MOST_GROUPS:,} groups.", "Narrow the filters, or use SQL.")
    value, low, high = (found["value"], found["low"], found["high"]) if "value" in found else _interval(what, found)
    enough = found["people"] >= LEAST_PEOPLE
    counts = found[["sessions", "people"]].astype(np.int64)
    figures = pd.DataFrame({"value": value, "low": low.where(enough), "high": high.where(enough)})
    return pd.concat([found[[str(place) for place in range(len(by))]], figures, counts], axis=1)


def _sums(what: Measure, chosen: str, groups: str, texts: str) -> str:
    return f"""
        WITH {chosen}, people AS (
            SELECT {groups}, count(*) AS n, {"max" if what.form == "people" else "sum"}(y) AS y, sum(x) AS x
            FROM chosen GROUP BY {groups}, person
        )
        SELECT {texts} sum(n) AS sessions, count(*) AS people, min(y) AS least, sum(y) AS top, sum(x) AS bottom,
               sum(y * y) AS yy, sum(x * y) AS xy, sum(x * x) AS xx
        FROM people GROUP BY {groups}"""


def _median(what: Measure, chosen: str, groups: str, texts: str) -> str:
    """Woodruff's interval: that of the share of sessions below the median, carried over to their values."""
    same = " AND ".join(f"chosen.{key} IS NOT DISTINCT FROM sorted.{key}" for key in groups.split(", "))
    return f"""
        WITH {chosen}, sorted AS MATERIALIZED (
            SELECT row_number() OVER () AS number, *,
                   (ys[(len(ys) + 1) // 2] + ys[len(ys) // 2 + 1]) / 2 AS value
            FROM (SELECT {groups}, list_sort(list(y)) AS ys FROM chosen GROUP BY ALL)
        ), people AS (
            SELECT number, sum(sign(value - y)) / 2 AS excess, count(*) AS n
            FROM chosen JOIN (SELECT * EXCLUDE (ys) FROM sorted) AS sorted ON {same} GROUP BY number, person
        ), spread AS (
            SELECT number, sum(n) AS sessions, count(*) AS people,
                   (1.96 + 4 / count(*)) * sqrt(sum(excess * excess)) AS margin
            FROM people GROUP BY ALL
        )
        SELECT {texts} sessions, people, value, ys[greatest(floor(sessions / 2 - margin + 0.5), 1)::BIGINT] AS low,
               ys[least(ceil(sessions / 2 + margin + 0.5), sessions)::BIGINT] AS high
        FROM sorted JOIN spread USING (number)"""


def _interval(what: Measure, sums: pd.DataFrame) -> tuple[pd.Series, pd.Series, pd.Series]:
    from scipy.special import stdtrit

    people = sums["people"].clip(lower=2)
    t = stdtrit(people - 1, 0.975)
    if what.is_total:  # as if people came at random
        value, variance = sums["top"], sums["yy"]
    else:
        value = sums["top"] / sums["bottom"].mask(sums["bottom"] == 0)
        squares = (sums["yy"] - 2 * value * sums["xy"] + value**2 * sums["xx"]).clip(lower=0)
        variance = people / (people - 1) * squares / sums["bottom"] ** 2
    if what.form == "proportion":  # Wilson's, which does not shrink to nothing at 0% or 100%
        size = (value * (1 - value) / variance.mask(variance < 1e-15)).fillna(people)
        centre, margin = value + t**2 / (2 * size), t * np.sqrt((value * (1 - value) + t**2 / (4 * size)) / size)
        return value, ((centre - margin) / (1 + t**2 / size)).clip(lower=0), (centre + margin) / (1 + t**2 / size)
    margin = t * np.sqrt(variance)
    # What cannot be negative is skewed, and so is its interval.
    factor = np.exp(margin / value.where((sums["least"] >= 0) & (value > 0)))
    high = (value * factor).fillna(value + margin)
    return (
        value,
        (value / factor).fillna(value - margin),
        high.clip(upper=np.fmax(value, 1)) if what.unit == "share" else high,
    )
