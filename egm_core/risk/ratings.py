"""Player ratings: one row a session, as loyalty systems export them."""

import re
from collections.abc import Iterable, Mapping

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.currency import CURRENCIES, CURRENCY_CODES
from egm_core.errors import UserError
from egm_core.logs.names import simplify, words
from egm_core.logs.qualifiers import CENTS, UNITS, has_unit
from egm_core.risk.inputs import InputFile
from egm_core.risk.rating_times import DAYS, read_ends, read_starts
from egm_core.tables import columns

# fmt: off
FIELDS = {
    "player_id": columns.PLAYER_NAMES[:-1],  # a bare "id" here numbers the rating
    "start": ("start", "starttime", "sessionstart", "startedat", "startdatetime", "playstartdateexact", "playstart",
              "timein", "timestamp", "datetime", *DAYS),
    "end": ("end", "endtime", "sessionend", "endedat", "enddatetime", "playenddateexact", "playend", "timeout"),
    "minutes": ("minutes", "minutesplayed", "durationminutes", "durationmin", "totalminutesplayedthissession"),
    "machine_id": columns.id_names("machine_id", "machine", "tableid", "tablename", "table", "assetnumber"),
    "venue_id": columns.VENUE_NAMES,
    "game_id": columns.id_names("game_id", "game", "gamename", "gametype"),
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
# Some systems mean the player's result by these, and some the house's.
_RESULTS = ("winloss", "netwinloss", "playerwinloss", "net", "netwin", "netresult", "result", "profit", "actualwin")
_CURRENCY_WORDS = {"DOLLAR": "$", "EURO": "EUR", "POUND": "GBP"}
_COPIED = 0.2  # of a file's rows. Real exports have a few that are the same


def read_ratings(file: InputFile) -> tuple[pd.DataFrame, dict[str, str]]:
    """The ratings by line, as `play.prepare` takes them, with their `currency`; and the column of each field."""
    found = file.match(FIELDS)
    _ask_about_money(file, found)
    file.leave_out_void(found)
    file.leave_out_stand_ins(columns.require(file.rows, found, "player_id"))
    cards = columns.identifiers(file.rows[found["player_id"]])
    rows, given = pd.DataFrame({"player_id": cards, "start": read_starts(file, found)}), _numbers(file, found)
    file.refuse_future(found["start"], rows["start"], cards)
    rows["duration"] = given["minutes"] * 60
    if "end" in found:
        length = (read_ends(file, found, rows["start"]) - rows["start"]).dt.total_seconds()
        columns.refuse(file.rows[found["end"]], length < 0, "which is before the start")
        rows["duration"] = length.fillna(rows["duration"])
    rows["end"] = (rows["start"] + pd.to_timedelta(rows["duration"].fillna(0), "s")).dt.as_unit("us")
    file.refuse_future(found.get("end", found.get("minutes", found["start"])), rows["end"], cards)
    for name in ("machine_id", "venue_id", "game_id"):
        rows[name] = (
            columns.texts(file.rows[found[name]]) if name in found else pd.Series(index=rows.index, dtype="str")
        )
    if "game_id" not in found and "table" in simplify(found.get("machine_id", "")):
        rows["game_id"] = rows["machine_id"].str.replace(r"[\s\-_#]*\d+$", "", regex=True)  # BJ-3 is a table of BJ

    stake = given["mean_stake"].where(given["mean_stake"] > 0)  # systems write 0 or -1 where nobody rated it
    rows["bets"] = given["bets"]
    rows["mean_stake"] = stake.fillna(given["wagered"] / given["bets"].where(given["bets"] > 0))
    # The house's assumed pace gives a total staked, but says nothing of this player's speed.
    assumed_bets = given["bets"].fillna(given["bets_per_hour"] * rows["duration"] / 3_600)
    rows["wagered"] = given["wagered"].fillna(stake * assumed_bets)
    rows["cash_ins"], rows["cash_in"] = given["cash_ins"], given["cash_in"]
    rows["net_loss"] = _net_loss(file, found, given)
    rows["currency"] = pd.Series(_currency(file, found), rows.index, "str")
    if unread := file.unread(found):
        file.notes.append(f"Columns not read: {', '.join(unread)}.")
    return rows.loc[_without_copies(file)], found


def currencies_of(signs: Iterable[str]) -> list[str]:
    """The ISO codes that all these signs and codes can stand for, the commonest first."""
    if not (signs := sorted(set(signs))):
        return []
    possible = frozenset.intersection(*(CURRENCIES.get(sign, frozenset([sign])) for sign in signs))
    if not possible:
        raise UserError(
            f"The ratings are in more than one currency ({', '.join(signs)}), which cannot be added up.",
            "Convert them to one, or keep each currency in a workspace of its own.",
        )
    return [code for code in CURRENCY_CODES if code in possible] or sorted(possible)


def _ask_about_money(file: InputFile, found: dict[str, str]) -> None:
    for name in file.unread(found):
        if re.fullmatch("(total)?coinin", simplify(name)) and "wagered" not in found:
            cause = f"{file.example(name)} means stakes in some countries and money inserted in others."
            found[file.ask(cause, "coin_in", {"wagered": "Total staked", "cash_in": "Money inserted"})] = name
    for name in file.unread(found):
        if re.fullmatch("(total)?coinout", simplify(name)) and not found.keys() & {"won", "cash_out", "net_loss"}:
            cause = f"{file.example(name)} means prizes in some countries and money paid out in others."
            found[file.ask(cause, "coin_out", {"won": "Total won", "cash_out": "Money paid out"})] = name
    if not found.keys() & {"net_loss", "won", "cash_out"} and (
        net := columns.find(file.rows[file.unread(found)], _RESULTS)
    ):
        found["net_loss"] = net
    if not found.keys() & set(_MONEY):
        columns.require(file.rows, found, "net_loss")


def _numbers(file: InputFile, found: Mapping[str, str]) -> pd.DataFrame:
    given = pd.DataFrame(index=file.rows.index, columns=list(_NUMBERS), dtype=float)
    for field, name in found.items():
        if field in _NUMBERS:
            given[field] = columns.numbers(file.rows[name])
        if field in _NUMBERS and field not in ("net_loss", "mean_stake"):
            columns.refuse(file.rows[name], given[field] < 0, "but it cannot be negative")
        if field in _MONEY and (CENTS.intersection(words(name)) or has_unit(name)):
            given[field] *= float(file.ask(f"What unit is {file.example(name)} in?", "unit", UNITS))
    return given


def _net_loss(file: InputFile, found: Mapping[str, str], given: pd.DataFrame) -> pd.Series:
    """The stated loss, read as the file's other columns bear out; or else what they give."""
    # A blank is nothing paid only in an export that never writes 0. In any other it is unknown.
    kept = given.fillna({name: 0 for name in ("won", "cash_out") if given[name].min() > 0})
    bought = given[["cash_in", "chips_in"]].sum(axis=1, min_count=1)
    stated, derived = given["net_loss"], (given["wagered"] - kept["won"]).fillna(bought - kept["cash_out"])
    if "net_loss" not in found:
        return derived
    name, lost = found["net_loss"], stated[stated.abs() > 0]
    choices = {"loss": "Above 0, the player lost", "gain": "Above 0, the player won"}
    if ((lost + derived).dropna().abs() < 0.01).mean() > 0.5:
        doubt = "has the opposite sign to the money put in less the money taken out"
    elif (
        "won" in found
        and stated.min() >= 0
        and ((given["won"] > 0) & ~(stated > 0) & (derived != 0) & ~(derived > 0)).any()
    ):
        doubt = f"shows no gain where {found['won']} has a win"
        choices = {"loss": "It is the net loss", "gross": f"{found['won']} must be taken off it"}
    elif len(lost) >= 5 and lost.max() < 0:
        doubt = "is never above 0, as if no player had lost"
    elif simplify(name) in _RESULTS and "net_loss" not in file.mapping:
        doubt = "may be the player's result or the house's"
    else:
        return stated.fillna(derived)
    readings = {"loss": stated, "gain": 0 - stated, "gross": stated.sub(given["won"], fill_value=0)}
    return readings[file.ask(f"{file.example(name)} {doubt}.", "net_loss", choices)].fillna(derived)


def _currency(file: InputFile, found: Mapping[str, str]) -> str | None:
    """The most telling of the signs and codes in the money's headers and cells, and in a column of currencies."""
    money = [name for field, name in found.items() if field in _MONEY]
    texts = [*money, *file.answers.get("currency", "").split()]
    for name in money:
        if pa.types.is_string(file.written[name].type):
            texts += (
                pc.unique(pc.replace_substring_regex(pc.unique(file.written[name]), r"[\d.,]*\d", " "))
                .drop_null()
                .to_pylist()
            )
    signs = {sign for text in texts for sign in _signs(text)}
    if "currency" in found:
        stated = columns.texts(file.rows[found["currency"]]).str.normalize("NFKC").str.upper()
        meant = {text: _signs(text) or re.findall("^[A-Z]{3}$", text) for text in stated.dropna().unique()}
        columns.refuse(
            stated, stated.isin([text for text in meant if not meant[text]]), "but a currency is a code like EUR"
        )
        signs = signs.union(*meant.values())
    currencies_of(signs)
    sign = min(sorted(signs), key=lambda sign: len(CURRENCIES.get(sign, [sign])), default=None)
    if sign and sign != "$" and len(codes := sorted(CURRENCIES.get(sign, ()))) > 1:
        return file.ask(f"Which currency is “{sign}”?", "currency", {code: code for code in codes})
    return sign


def _signs(text: str) -> list[str]:
    parts = re.findall(r"(?:\b[A-Z]{1,2})?\$|[^\W\d_]{2,}|[^\w\s]", text.upper())
    return [sign for part in parts if (sign := _CURRENCY_WORDS.get(part.removesuffix("S"), part)) in CURRENCIES]


def _without_copies(file: InputFile) -> pd.Index:
    copies = file.rows.duplicated()
    if copies.any():
        cause = f"Rows that are the same as an earlier one: {copies.sum():,}, from line {copies.idxmax():,}."
        choices = {"skip": "They are copies: count each once", "count": "They are other sessions"}
        if copies.mean() > _COPIED and file.ask(cause, "copies", choices) == "skip":
            file.leave_out(copies, "that repeat an earlier one")
        else:
            file.notes.append(f"{cause} They count as other sessions.")
    return file.rows.index
