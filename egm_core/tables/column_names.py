"""What a column's name says. Whole words decide, so `paid` is no id and `validated` no date."""

from egm_core.logs import names

# fmt: off
_PEOPLE = {"player", "member", "user", "customer", "client", "patron", "person", "participant", "respondent", "subject"}
_THINGS = {"account", "card", "membership", "machine", "egm", "terminal", "asset", "device", "venue", "site", "game"}
_ROWS = {"row", "record", "line", "case", "session", "transaction", "txn", "bet", "ticket"}
_OWNERS = _PEOPLE | _THINGS | _ROWS
_IDS = {"id", "ids", "uid", "uuid", "guid", "unnamed"}
_ID_ENDINGS = {"key", "serial", "no", "nr", "number"}
_CODES = {"code", "zip", "postcode"}
_LABELS = {"class", "label", "labels", "cluster", "target", "category", "group", "segment", "persona", "type",
           "species", "truth", "outcome"}
_DATES = {"date", "datetime", "timestamp"}
_MOMENTS = {"at", "on", "joined", "created", "registered", "opened", "closed", "updated", "dob", "born", "birthday"}
_DEMOGRAPHIC = {
    "age", "aged", "birth", "birthday", "born", "dob", "yob", "sex", "gender", "male", "female", "race", "ethnic",
    "ethnicity", "indigenous", "nationality", "religion", "language", "marital", "married", "children", "dependants",
    "dependents", "household", "income", "salary", "employment", "employed", "unemployed", "retired", "occupation",
    "education", "disability", "postcode", "postal", "zip", "address", "city", "region", "country", "phone",
}
_PLAY = {"bet", "bets", "stake", "stakes", "wager", "wagers", "sessions", "deposits"}
_KNOWN = _OWNERS | _IDS | _ID_ENDINGS | _CODES | _LABELS | _DATES | _DEMOGRAPHIC | {
    "index", "idx", "num", "of", "year", "years", "status", "band", "holder", "level",
}
# fmt: on
_LONGEST_RUN = 40


def words(name: str) -> list[str]:
    """A name's words, also where known ones are run together, as in `playerid`."""
    return [part for word in names.words(name) for part in (len(word) <= _LONGEST_RUN and _parted(word)) or [word]]


def is_id(name: str) -> bool:
    *before, last = words(name) or [""]
    owner = before[-1] if before else ""
    if last in ("index", "idx", "num"):  # a row's index, but not a risk index
        return not owner or owner in _OWNERS
    if last in _ID_ENDINGS:  # a game's number, but not the games' number
        return not owner.endswith("s") or owner.endswith(("ss", "us"))
    if not before and last in _PEOPLE | {"card", "account"}:
        return True
    return not name.strip() or bool(_IDS & {last, *before[:1]})


def is_code(name: str) -> bool:
    """Whether whole numbers under this name would only stand for places or things."""
    found = words(name)
    return bool(_CODES.intersection(found[-1:])) or (len(found) == 1 and found[0] in _THINGS)


def is_label(name: str) -> bool:
    found = words(name)
    return bool(_LABELS.intersection(found[-1:]) or (_LABELS.intersection(found[:1]) and set(found[1:]) <= _ID_ENDINGS))


def is_date(name: str) -> bool:
    found = words(name)
    return bool(_DATES.intersection(found[:1] + found[-1:])) and found[-2:] != ["to", "date"]


def is_moment(name: str) -> bool:
    """Whether large numbers under this name would be dates, as under `joined` or `created_at`."""
    return is_date(name) or bool(_MOMENTS.intersection(words(name)[-1:]))


def is_demographic(name: str) -> bool:
    """A player's age is, and an account's is not. Nor are bets on a race, or by phone."""
    found = words(name)
    for place, word in enumerate(found):
        before, after = found[:place][-1:], [other for other in found[place + 1 :] if other != "the"]
        if word == "age" and (_THINGS | _ROWS).intersection(after[1:][-1:] if after[:1] == ["of"] else before):
            continue
        if word in _DEMOGRAPHIC and not (word in ("race", "phone") and _PLAY.intersection(found)):
            return True
    return False


def _parted(word: str) -> list[str]:
    """The known words that make up all of this one, or none."""
    if word in _KNOWN:
        return [word]
    for end in range(len(word) - 2, 1, -1):
        if word[:end] in _KNOWN and (rest := _parted(word[end:])):
            return [word[:end], *rest]
    return []
