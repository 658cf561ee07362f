"""Player ratings: one row a session, as loyalty systems export them."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from egm_core.errors import UserError
from egm_core.logs.names import simplify
from egm_core.tables import columns

# fmt: off
FIELDS = {
    "player_id": columns.PLAYER_NAMES[:-1],  # a bare "id" here numbers the rating
    "start": ("start", "starttime", "sessionstart", "startedat", "startdatetime", "playstartdateexact", "playstart",
              "timein", "startdate", "timestamp", "date", "gamingdate"),
    "end": ("end", "endtime", "sessionend", "endedat", "enddatetime", "playenddateexact", "playend", "timeout"),
    "minutes": ("minutes", "minutesplayed", "durationminutes", "totalminutesplayedthissession"),
    "machine_id": ("machineid", "machine", "tableid", "tablename", "table", "assetnumber"),
    "venue_id": columns.VENUE_NAMES,
    "game_id": ("gameid", "game", "gamename", "gametype"),
    "currency": ("currency", "tablecurrency", "currencycode", "sessioncurrency", "ccy"),
    "bets": ("bets", "gamesplayed", "spins", "handlepulls", "handsplayed"),
    "bets_per_hour": ("betsperhour", "numberofbetsperhour", "handsperhour"),
    "mean_stake": ("meanstake", "averagestake", "averagebet", "avgbet", "sessionplayeraveragebet"),
    "wagered": ("wagered", "staked", "totalstaked", "totalwagered", "turnover", "handle"),
    "won": ("won", "totalwon"),
    "net_loss": ("netloss", "loss", "playerloss", "playerlost", "sessionplayerlostdollars"),
    "cash_ins": ("cashins", "buyins"),
    "cash_in": ("cashin", "buyin", "cashbuyin", "sessioncashbuyindollars"),
    "chips_in": ("chipsin", "chipsbuyin", "sessionchipsbuyindollars"),
    "cash_out": ("cashout", "sessioncashoutamountdollars"),
}
_MONEY = ("mean_stake", "wagered", "won", "net_loss", "cash_in", "chips_in", "cash_out")
_NUMBERS = ("minutes", "bets", "bets_per_hour", "cash_ins", *_MONEY)
# fmt: on
_KEY = ["player_id", "machine_id", "start"]
_SIGN = r"([A-Z]{0,2}\$|[€£¥₹₩₱]|\b[A-Z]{3}\b)"


def read_ratings(
    table: pd.DataFrame, mapping: Mapping[str, str], time_zone: str = "UTC", date_order: str | None = None
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The ratings as `play.prepare` takes them, with their `currency`; and the column used for each field."""
    table = columns.with_joined(table, mapping)
    found = columns.match(table, FIELDS, mapping)
    _refuse_coin_in(table, found)
    rows = pd.DataFrame({"player_id": columns.identifiers(table[columns.require(table, found, "player_id")])})
    start = table[columns.require(table, found, "start")]
    rows["start"] = columns.times(start, time_zone, date_order)
    columns.refuse(start, rows["start"].isna(), "but every rating needs a start")
    if not found.keys() & set(_MONEY):
        columns.require(table, found, "net_loss")
    given = pd.DataFrame({name: columns.numbers(table[found[name]]) for name in _NUMBERS if name in found})
    given = given.reindex(columns=list(_NUMBERS))
    for name in found.keys() & set(_NUMBERS) - {"net_loss", "mean_stake"}:
        columns.refuse(table[found[name]], given[name] < 0, "but it cannot be negative")

    rows["duration"] = given["minutes"] * 60
    if "end" in found:
        length = (columns.times(table[found["end"]], time_zone, date_order) - rows["start"]).dt.total_seconds()
        columns.refuse(table[found["end"]], length < 0, "which is before the start")
        rows["duration"] = length.fillna(rows["duration"])
    rows["end"] = (rows["start"] + pd.to_timedelta(rows["duration"].fillna(0), "s")).dt.as_unit("us")
    for name in ("machine_id", "venue_id", "game_id"):
        rows[name] = columns.texts(table[found[name]]) if name in found else pd.Series(index=rows.index, dtype="str")
    if "game_id" not in found and "table" in simplify(found.get("machine_id", "")):
        rows["game_id"] = rows["machine_id"].str.replace(r"[\s\-_#]*\d+$", "", regex=True)  # BJ-3 is a table of BJ

    stake = given["mean_stake"].where(given["mean_stake"] > 0)  # systems write 0 or -1 where nobody rated it
    rows["bets"] = given["bets"]
    rows["mean_stake"] = stake.fillna(given["wagered"] / given["bets"].where(given["bets"] > 0))
    # The house's assumed pace gives a total staked, but says nothing of this player's speed.
    assumed_bets = given["bets"].fillna(given["bets_per_hour"] * rows["duration"] / 3_600)
    rows["wagered"] = given["wagered"].fillna(stake * assumed_bets)
    rows["cash_ins"], rows["cash_in"] = given["cash_ins"], given["cash_in"]
    bought = given[["cash_in", "chips_in"]].sum(axis=1, min_count=1)
    # A blank is nothing paid only in an export that never writes 0. In any other it is unknown.
    kept = given.fillna({name: 0 for name in ("won", "cash_out") if given[name].min() > 0})
    rows["net_loss"] = given["net_loss"].fillna(given["wagered"] - kept["won"]).fillna(bought - kept["cash_out"])
    rows["currency"] = _currency(table, found)
    return rows.astype({"currency": "str"}).reset_index(drop=True), found


def combine(earlier: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """Both, where a rating that an overlapping or corrected export repeats counts once, in its new form."""
    both = [part.assign(seat=part.groupby(_KEY, dropna=False).cumcount()) for part in (earlier, new)]
    ratings = pd.concat(both, ignore_index=True).drop_duplicates([*_KEY, "seat"], keep="last")
    _only_one(set(ratings["currency"].dropna()))
    return ratings.drop(columns="seat").reset_index(drop=True)


def _currency(table: pd.DataFrame, found: Mapping[str, str]) -> str | float:
    signs: set[str] = set()
    for name in found.keys() & set(_MONEY):
        if not pd.api.types.is_numeric_dtype(table[found[name]]):
            signs |= set(columns.texts(table[found[name]]).str.extract(_SIGN, expand=False).dropna())
    stated = set(columns.texts(table[found["currency"]]).dropna().str.upper()) if "currency" in found else set()
    _only_one(signs)
    _only_one(stated)
    return next(iter(stated or signs), np.nan)


def _only_one(currencies: set[str]) -> None:
    if len(currencies) > 1:
        raise UserError(
            f"The ratings are in more than one currency ({', '.join(sorted(currencies))}), which cannot be added up. "
            "Convert them to one, or keep each currency in a workspace of its own."
        )


def _refuse_coin_in(table: pd.DataFrame, found: Mapping[str, str]) -> None:
    for name in table.columns:
        if re.fullmatch("(total)?coinin", simplify(name)) and name not in found.values() and "wagered" not in found:
            raise UserError(
                f"{name} means stakes in some countries and money inserted in others. "
                f"Give --map wagered={name} or --map cash_in={name}."
            )
