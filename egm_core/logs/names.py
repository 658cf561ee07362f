"""The fields of a log, and the words that exports use for them and for events."""

import re
import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Field:
    label: str
    help: str
    synonyms: str  # simplified, best first


FIELDS = {
    "timestamp": Field(
        "Time", "When it happened. Choose two columns if the date and the time of day are apart.",
        "datetime dateandtime eventtime eventtimestamp eventdatetime transactiontime transactiondatetime "
        "transactiontimestamp txntime playtime playedat bettime createdat ts time eventdate transactiondate "
        "playdate date",
    ),
    "amount": Field(
        "Amount", "Money inserted, staked or paid out.",
        "amt transactionamount txnamount stake stakeamount bet betamount betamt betsize totalbet wager wageramount "
        "wagered amountwagered amountbet value",
    ),
    "machine_id": Field(
        "Machine", "Needed unless there is a player. Add the venue if machines are numbered within each venue.",
        "machine machineno machinenumber egm egmid egmno egmnumber terminal terminalid vlt vltid assetnumber "
        "assetid assetno asset slotid slotnumber cabinetid",
    ),
    "player_id": Field(
        "Player", "A card or account. It may be empty on some rows.",
        "player playerno playernumber patronid patron customerid memberid accountid userid username cardid "
        "cardnumber cardno playercard playercardnumber loyaltyid card customer member user account",
    ),
    "event": Field(
        "Event", "Cash in, bet, bonus game, cash out or win. Without it, every row is a bet.",
        "eventtype eventname transactiontype txntype txtype",
    ),
    "win": Field(
        "Win", "The gross prize of a play. Empty means none.",
        "won wins winamount winamt amountwon winnings prize prizeamount payout payoutamount grosswin totalwin",
    ),
    "net": Field(
        "Net", "The player's prize less the stake, if there is no win column. Empty means that the stake was lost.",
        "netamount netresult netwin profit",
    ),
    "credit": Field(
        "Credit", "The credit after the row. Without it, credit is rebuilt from the amounts.",
        "creditafter creditbalance creditmeter currentcredits credits balanceafter balance balancebefore creditbefore",
    ),
    "game_id": Field("Game", "The game's name or number.", "game gamename gametitle gamecode theme"),
    "venue_id": Field("Venue", "The venue's name or number.", "venue venuename site siteid casino casinoid property"),
    "sequence": Field("Sequence", "A number that orders rows of the same time.", "seq seqno sequenceno sequencenumber"),
    "denomination": Field("Credit value", "Where money is in credits: what one is worth on each row.", ""),
}  # fmt: skip
MONEY = ("amount", "win", "net", "credit")

# Words that make an unread column worth a question, and those that show it to be about wins without being one.
MACHINE_WORDS = {"machine", "egm", "terminal", "vlt", "asset", "cabinet"}
STAKE_WORDS = {"stake", "staked", "bet", "wager", "wagered"}
PRIZE_WORDS = {
    "win", "won", "wins", "winnings", "prize", "payout", "profit", "net", "return", "returns", "returned", "paid",
    "award", "jackpot", "pnl", "ggr",
}  # fmt: skip
NO_PRIZE_WORDS = {
    "multiplier", "rate", "ratio", "pct", "percent", "lines", "count", "streak", "id", "max", "potential", "possible",
    "odds", "cumulative", "meter", "chance",
}  # fmt: skip
FUNDING_WORDS = {"contribution", "contributions", "contrib", "increment", "pool", "seed", "level"}  # of a jackpot
MULTIPLE_WORDS = {"multiplier", "multiple", "mult", "multi"}
GAME_TYPES = (
    r"(?i).*\b(slot|reel|poker|roulette|blackjack|baccarat|keno|bingo|craps|dice|crash|lotter|scratch|sport|table"
    r"|video).*"
)
_PLAYS = {"games", "spins", "plays", "rounds", "bets", "wagers", "hands", "pulls", "transactions", "txns"}
_COUNTED = {"count", "played", "total", "number", "num", "no", "nbr", "n", "of", "qty", "handle"}

# What a word can stand for. The first five are in the order of the codes in `schema`.
MEANINGS = {
    "cash_in": "Cash in",
    "bet": "Bet",
    "bonus": "Bonus game",
    "cash_out": "Cash out",
    "win": "Win",
    "hand_paid_win": "Win paid by hand",
    "ignore": "Not a transaction",
    "reversal": "Undoes the last bet or win of its amount",
    "reject": "Set those rows aside",
}
_EVENT_WORDS = {
    "cash_in": "billin notein billaccepted noteaccepted ticketin voucherin moneyin deposit buyin transferin",
    "bet": "wager stake spin play primary primarygame basegame",
    "bonus": "bonusgame bonusround secondary secondarygame freespin freegame",
    "cash_out": "ticketout voucherout moneyout withdrawal withdraw collect transferout cancelledcredit",
    "win": "won prize winnings",
    "hand_paid_win": "jackpothandpay handpaidjackpot handpayjackpot",
}
AMBIGUOUS = {
    "coinin": "stakes in North America, and money inserted in New Zealand",
    "coinout": "prizes in North America, and money paid out elsewhere",
    "handpay": "a jackpot or a cash-out",
    "payout": "a prize or a cash-out",
    "return": "a prize, or a stake given back",
    "jackpot": "a win that reaches the credit meter, or one paid by hand",
    "debit": "a stake or a cash-out",
    "credit": "a prize or money put in",
}
UNDOING = (
    r"(?i)(?<![a-z])(void(ed)?|cancel\w*|refund\w*|roll(ed)?[ _-]?back|revers\w+|revert\w*|storn[oi]\w*|(ge)?ann?ul\w+)"
    r"(?![a-z])"
)
UNREAL = (
    r"(test(ing)?|demo|practi[cs]e|trial|training|sandbox|(for.?)?fun|free.?(play|mode)|play.?(money|for.?fun))"
    r"(.?(mode|play|money|game|account|user))?"
)
_UNSETTLED = UNDOING + rf"|(?<![a-z])(fail\w*|declined|rejected|aborted|pending|error|{UNREAL})(?![a-z])"
_SETTLED = (
    r"(?i)\W*(ok|settled|complete|succe|closed|approved|accepted|confirmed|done|valid|paid|finished|processed|active"
    r"|normal|won|win|los[est])\w*\W*"
)
_STATUS_WORDS = {"status", "state", "bet", "wager", "transaction", "txn", "tx", "round", "game", "settlement", "code"}

_UNIT = re.compile(r"(?<=.)(cents|credits|dollars|usd|cad|aud|nzd|eur|gbp|utc|gmt|local)$")


@lru_cache(1 << 14)
def simplify(name: str) -> str:
    """A name or a word without its case, spaces and punctuation."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"[\W_]+", "", folded) or folded.strip()


def words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


_FIELD_OF = {
    word: (name, rank)
    for name, field in FIELDS.items()
    for rank, word in enumerate([simplify(name), *field.synonyms.split()])
    if name != "denomination"  # such a column often stands beside amounts that are already money
}
MEANING_OF = {word: name for name, others in _EVENT_WORDS.items() for word in (simplify(name), *others.split())}
MEANING_OF["ignore"] = "ignore"


def ranked_field(column: str) -> tuple[str, int] | None:
    """The field that a column's name stands for, and how far down that field's names it is."""
    name = simplify(re.sub(r"(?<=\S)\s*[(\[].*[)\]]\s*$", "", column))
    bare = _UNIT.sub("", name)
    forms = (name, bare, bare.removesuffix("in")) if bare != name else (name,)
    return next(filter(None, map(_FIELD_OF.get, forms)), None)


def field_of(column: str) -> str | None:
    found = ranked_field(column)
    return found[0] if found else None


def counts_plays(named: set[str]) -> bool:
    """Whether a column with these words, such as `games_played` or `spin_count`, says how many plays a row is."""
    others = {word if word in _PLAYS or "count" not in named else f"{word}s" for word in named - _COUNTED}
    return others <= _PLAYS and (bool(others) or named <= {"count", "qty"}) and bool(named)


def event_word(value: str, known: Container[str]) -> str:
    """The part of a cell that names its event: all of it, or what leads a phrase such as `Stake on Lucky Reels`."""
    if simplify(value) in known:
        return value.strip()
    lead = re.split(r"(?i) (?:on|by|from|to|for|at|via) | ?[:#(]| - | \d", value.strip())[0]
    undoing = re.search(UNDOING, value)
    return undoing[0] if undoing and not re.search(UNDOING, lead) else lead or value.strip()


@lru_cache(1 << 10)
def status_pattern(column: str) -> str:
    """What a column is by its name: a `status`, a `flag` (`is_void`), a `check`, a `mode` or a `remark`."""
    found = words(column)
    if set(found) <= _STATUS_WORDS and ("status" in found or found[1:] == ["state"]):
        return "status"
    if re.search(_UNSETTLED, " ".join(found)):
        return "flag"
    if re.fullmatch("(is)?(valid|success(ful)?|settled|completed?|real(money)?)", simplify(column)):
        return "check"
    if {"mode", "env", "environment", "wallet"} & set(found):
        return "mode"
    return "remark" * bool({"description", "details", "comment", "note", "notes", "remark", "reason"} & set(found))


def doubtful_status(column: str, value: str, alone: bool) -> str:
    """The word by which a cell of an unread column may say that its row does not count. `alone`: all rows have it."""
    kind, value = status_pattern(column), value.strip()
    if kind == "flag":
        return "" if re.fullmatch(r"(?i)[0.,]*|false|f|no?|n/?a|null|none|-+", value) else "yes"
    if kind == "check" and re.fullmatch(r"(?i)0|false|f|no?", value):
        return "no"
    if kind == "mode" and value.lower() in ("free", "virtual", "staging"):
        return value
    if found := re.search(UNDOING, value) or (re.search if kind else re.fullmatch)(_UNSETTLED, value):
        return found[0]
    return value if kind == "status" and not alone and not re.fullmatch(_SETTLED, value) else ""
