"""Contacts with players: reading a user's table of them, and what they say of a player on a day."""

import pandas as pd

from egm_core.errors import UserError
from egm_core.risk.inputs import InputFile
from egm_core.tables import columns
from egm_core.tables.keyed import ids_in, listed, respelled

SELF_EXCLUSION = "Self-exclusion"
KINDS = ("Conversation", "Leaflet", "Phone call", "Message", "Limit set", SELF_EXCLUSION)
TEXTS = {"kind": 80, "by": 80, "note": 2_000}  # each with its most characters
COLUMNS = ("player_id", "date", *TEXTS, "until")
FIELDS = {
    "player_id": columns.PLAYER_NAMES,
    "date": ("date", "contactdate", "dateofcontact", "day", "when", "timestamp", "datetime", "time", "contacted"),
    "kind": ("kind", "type", "contacttype", "action"),
    "by": ("by", "staff", "who", "contactedby", "staffmember"),
    "note": ("note", "notes", "comment", "comments"),
    "until": ("until", "enddate", "excludeduntil"),
}
_EXCLUDED = r"(?i)\W*(voluntary\W+)?(self[\W_]*)?exclu(sion|ded|de)\W*"


def read_contacts(file: InputFile, known: pd.Index) -> pd.DataFrame:
    """A row a contact, by its line. `known` are the cards in the logs."""
    found, rows = file.match(FIELDS), file.rows
    player, day = (columns.require(rows, found, field) for field in ("player_id", "date"))
    ids = ids_in(file.written[player], rows.index)
    columns.refuse(rows[player], ids.isna(), "but every contact needs a player")
    columns.refuse(rows[day], rows[day].isna(), "but every contact needs a date")
    if mended := respelled(pd.Index(ids.unique()), known):
        ids = ids.replace(mended)
        file.notes.append(f"Matched despite case or leading zeros: {listed(f'{a} as {b}' for a, b in mended.items())}.")
    contacts = pd.DataFrame({"player_id": ids})
    for field in ("date", "until"):
        if field in found and rows[found[field]].notna().any():
            times = columns.times(rows[found[field]], file.time_zone, file.answers.get("date_order"), file.answers)
            contacts[field] = times.dt.tz_convert(file.time_zone).dt.tz_localize(None).dt.normalize()
    if unread := [name for name in rows if name not in found.values()]:
        file.notes.append(f"Columns not read: {', '.join(unread)}.")
    contacts = checked(contacts.assign(**{name: columns.texts(rows[found[name]]) for name in TEXTS if name in found}))
    kinds = approaches(contacts)["kind"]
    if doubtful := list(kinds[kinds.str.contains("exclu", case=False)].unique()):
        file.notes.append(
            f"Counted as approaches, since only “{SELF_EXCLUSION}” marks an exclusion: {listed(doubtful)}."
        )
    return contacts


def checked(contacts: pd.DataFrame) -> pd.DataFrame:
    """With every column, in its type."""
    contacts = contacts.reindex(columns=list(COLUMNS))
    contacts = contacts.astype(
        dict.fromkeys(("player_id", *TEXTS), "str") | dict.fromkeys(("date", "until"), "datetime64[s]")
    )
    for field, most in TEXTS.items():
        contacts[field] = columns.texts(contacts[field])
        if (contacts[field].str.len() > most).any():
            raise UserError(f"A contact's “{field}” may have {most:,} characters at most.")
    if (ahead := contacts["date"] > pd.Timestamp.now() + pd.Timedelta(days=1)).any():
        raise UserError(f"A contact is dated {contacts['date'][ahead].iloc[0]:%Y-%m-%d}, which is in the future.")
    if (back := contacts["until"] < contacts["date"]).any():
        raise UserError(f"An exclusion ends on {contacts['until'][back].iloc[0]:%Y-%m-%d}, before it begins.")
    excluded = contacts["kind"].str.fullmatch(_EXCLUDED) | (contacts["kind"].isna() & contacts["until"].notna())
    return contacts.assign(kind=contacts["kind"].mask(excluded, SELF_EXCLUSION))


def approaches(contacts: pd.DataFrame) -> pd.DataFrame:
    return contacts[contacts["kind"] != SELF_EXCLUSION]


def exclusions(contacts: pd.DataFrame) -> pd.DataFrame:
    return contacts[contacts["kind"] == SELF_EXCLUSION]
