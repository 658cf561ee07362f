"""The fields of a log, and the words that exports use for them and for events."""

import re
import unicodedata
from dataclasses import dataclass


@dataclass(frozen=True)
class Field:
    label: str
    help: str
    synonyms: str  # simplified, best first
    hints: str = ""  # words that make a column with any other name worth asking about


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
        "machine egm terminal vlt asset cabinet",
    ),
    "player_id": Field(
        "Player", "A card or account. It may be empty on some rows.",
        "player playerno playernumber patronid patron customerid memberid accountid userid username cardid "
        "cardnumber cardno playercard playercardnumber loyaltyid card customer member user account",
    ),
    "event": Field(
        "Event", "Cash in, bet, bonus game, cash out or win. Without it, every row is a bet.",
        "eventtype eventname transactiontype txntype txtype",
        "event",
    ),
    "win": Field(
        "Win", "The gross prize of a play. Empty means none.",
        "won wins winamount winamt amountwon winnings prize prizeamount payout payoutamount grosswin totalwin",
        "win won wins winnings prize payout profit net",
    ),
    "net": Field(
        "Net", "The player's prize less the stake, if there is no win column. Empty means that the stake was lost.",
        "netamount netresult netwin profit",
    ),
    "credit": Field(
        "Credit", "The credit after the row. Without it, credit is rebuilt from the amounts.",
        "creditafter creditbalance creditmeter currentcredits credits balanceafter balance",
    ),
    "game_id": Field("Game", "The game's name or number.", "game gamename gametitle gamecode theme"),
    "venue_id": Field("Venue", "The venue's name or number.", "venue venuename site siteid casino casinoid property"),
    "sequence": Field("Sequence", "A number that orders rows of the same time.", "seq seqno sequenceno sequencenumber"),
    "denomination": Field("Credit value", "Where money is in credits: what one is worth on each row.", ""),
}  # fmt: skip
MONEY = ("amount", "win", "net", "credit")

# What a word can stand for. The first five are in the order of the codes in `schema`.
MEANINGS = {
    "cash_in": "Cash in",
    "bet": "Bet",
    "bonus": "Bonus game",
    "cash_out": "Cash out",
    "win": "Win",
    "hand_paid_win": "Win paid by hand",
    "ignore": "Not a transaction",
}
_EVENT_WORDS = {
    "cash_in": "billin notein billaccepted noteaccepted ticketin voucherin moneyin deposit buyin transferin",
    "bet": "wager stake spin play primary primarygame basegame",
    "bonus": "bonusgame bonusround secondary secondarygame freespin freegame",
    "cash_out": "ticketout voucherout moneyout withdrawal withdraw collect transferout cancelledcredit",
    "win": "won prize winnings",
    "hand_paid_win": "jackpothandpay handpaidjackpot handpayjackpot",
    "ignore": "",
}
AMBIGUOUS = {
    "coinin": "stakes in North America, and money inserted in New Zealand",
    "coinout": "prizes in North America, and money paid out elsewhere",
    "handpay": "a jackpot or a cash-out",
    "payout": "a prize or a cash-out",
}

_UNIT = re.compile(r"(?<=.)(cents|credits|dollars|usd|cad|aud|nzd|eur|gbp|utc|local)$")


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


def ranked_field(column: str) -> tuple[str, int] | None:
    """The field that a column's name stands for, and how far down that field's names it is."""
    name = simplify(re.sub(r"(?<=\S)\s*[(\[].*[)\]]\s*$", "", column))
    bare = _UNIT.sub("", name)
    return (
        _FIELD_OF.get(name) or _FIELD_OF.get(bare) or (_FIELD_OF.get(bare.removesuffix("in")) if bare != name else None)
    )


def field_of(column: str) -> str | None:
    found = ranked_field(column)
    return found[0] if found else None
