"""The SAS records that bear on money, and the protocol's codes."""

import re
from dataclasses import dataclass
from typing import Any

STARTED, ENDED, NOTE, SELECTED, PRINTED = "7E", "7F", "4F", "8C", "3D"
HAND_PAY_DUE, HAND_PAID, HAND_PAY_WITHDRAWN = "51", "52", "55"
TICKET_IN, TICKET_OUT, TRANSFER_IN, TRANSFER_OUT, CANCELLED, JACKPOT = range(6)
INWARD = (TICKET_IN, TRANSFER_IN)
TRANSFER, HAND_PAY = (TRANSFER_IN, TRANSFER_OUT), (CANCELLED, JACKPOT)
# Events that tell of money moving, but not how much -> the ways that it can have gone.
ANNOUNCEMENTS: dict[str, tuple[int, ...]] = {
    "67": (TICKET_IN,), "68": (TICKET_IN,), PRINTED: (TICKET_OUT,), "69": TRANSFER, HAND_PAY_DUE: HAND_PAY,
    HAND_PAID: HAND_PAY,
}  # fmt: skip
CERTAIN = ("68", PRINTED, HAND_PAID)  # the others also come when a ticket is refused, or a transfer fails
# Polls that give an amount -> its fields. Only a hand pay's is not in cents.
POLLS = {
    "poll 57": ("CashoutAmount",),
    "poll 3D": ("AmountInCents",),
    "poll 71": ("TicketAmount",),
    "poll 72": ("CashableAmount", "RestrictedAmount", "NonrestrictedAmount"),
    "poll 1B": ("Amount",),
}
MONEY_EVENTS = (STARTED, ENDED, NOTE, HAND_PAY_WITHDRAWN, *ANNOUNCEMENTS, *POLLS)
PENDING, REFUSED = 0x40, 0x80  # a ticket's or a transfer's status is done below the first, and failed from the second
TRANSFER_TYPES = {0x00: TRANSFER_IN, 0x40: TRANSFER_IN, 0x80: TRANSFER_OUT, 0x90: TRANSFER_OUT}
BONUS_TO_CREDIT = 0x10
CANCELLED_LEVEL = 0x80  # in the answer to poll 1B; any other level is a jackpot
# Running totals, in cents if so named and else in the machine's accounting unit. Several may count the same money.
METERS = {
    "TOTAL_TICKET_IN_CREDITS": TICKET_IN,
    "TOTAL_CASHABLE_TICKET_IN_CREDITS": TICKET_IN,
    "TOTAL_SAS_CASHABLE_TICKET_IN_CENTS": TICKET_IN,
    "REGULAR_CASHABLE_TICKET_IN_CENTS": TICKET_IN,
    "TOTAL_TICKET_OUT_CREDITS": TICKET_OUT,
    "TOTAL_CASHABLE_TICKET_OUT_CREDITS": TICKET_OUT,
    "TOTAL_SAS_CASHABLE_TICKET_OUT_CENTS": TICKET_OUT,
    "REGULAR_CASHABLE_TICKET_OUT_CENTS": TICKET_OUT,
    "TOTAL_ELECTRONIC_TRANSFERS_TO_GAMING_MACHINE_CREDITS": TRANSFER_IN,
    "IN_HOUSE_CASHABLE_TRANSFERS_TO_GAMING_MACHINE_CENTS": TRANSFER_IN,
    "TOTAL_ELECTRONIC_TRANSFERS_TO_HOST_CREDITS": TRANSFER_OUT,
    "IN_HOUSE_CASHABLE_TRANSFERS_TO_HOST_CENTS": TRANSFER_OUT,
    "HandpayCancelCredit": CANCELLED,
    "Jackpot": JACKPOT,
}
# A meter packet's names for the meters that events carry too.
_ALIASES = {
    "CURRENT_CREDITS": "CurrentCredits",
    "TOTAL_HAND_PAID_CANCELLED_CREDITS": "HandpayCancelCredit",
    "TOTAL_JACKPOT_CREDITS": "Jackpot",
}
_KEPT = {
    *METERS, *_ALIASES, "CurrentCredits", "CoinIn", "CreditsWagered", "TotalCoinInMeter", "WagerType", "GameWin",
    "DenomCode", "Bills", "GameNumber", "SelectedGameNumber", "Denomination", "Level", "ResetId", "Status",
    "TransferStatus", "TransferType", *(name for names in POLLS.values() for name in names),
}  # fmt: skip

# Code -> cents. The first is for a game's credits and the accounting unit, and the second for notes.
DENOMINATIONS = dict(enumerate(
    [1, 5, 10, 25, 50, 100, 500, 1_000, 2_000, 10_000, 20, 200, 250, 2_500, 5_000, 20_000, 25_000, 50_000, 100_000,
     200_000, 250_000, 500_000, 2, 3, 15, 40], start=1,
))  # fmt: skip
NOTES = dict(enumerate(100 * value for value in (1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1_000)))

_EARLIEST, _LATEST = 10**12 // 2, 4 * 10**12  # milliseconds; below this, a time counts from a board's start
_KIND = re.compile(r"SAS_(EVENT_CODE|POLL)_([0-9A-F]{2})(?![0-9A-Z])")


@dataclass(slots=True)
class Event:
    line: int
    text: bytes
    machine: str  # the asset number, if it is known
    serial: str
    player: str | None
    kind: str  # `7E` for an event, `poll 1B` for the answer to a poll, or ""
    time: int | None  # milliseconds since 1970
    values: dict[str, int]  # its data and meters
    unreadable: str | None  # the name of a value that is no count


def read_event(line: int, text: bytes, record: dict[str, Any]) -> Event:
    data, meters = (part if isinstance(part := record.get(key), dict) else {} for key in ("data", "meters"))
    given: dict[str, Any] = {
        _ALIASES.get(name) or name: value for name, value in (meters | data).items() if name in _KEPT
    }
    values = {name: number for name, value in given.items() if (number := _count(value)) is not None}
    named, code = _KIND.match(str(record.get("type")).strip().upper()), _count(record.get("sas_code"))
    kind = ("poll " * (named[1] == "POLL") + named[2]) if named else f"{code:02X}" if code else ""
    time = _number(record.get("event_time") or data.get("MibTime") or data.get("MIBTime"))
    cached = _number(record.get("cache_time")) or 0
    if not time and (kind in MONEY_EVENTS or not kind):  # a replayed feed is collected weeks after its events
        time = cached
    # Seconds since 1970 look like a board's uptime, but agree with the collector's clock.
    if time and min(abs(time - cached), abs(time - cached / 1000)) < 86_400 and time < _EARLIEST:
        time *= 1000
    return Event(
        line,
        text,
        _id(record.get("asset_number")) or "",
        _id(record.get("sas_serial_number")) or "",
        _id(record.get("host_id_player")) or _id(record.get("player_card_number")),
        kind,
        round(time) if time and _EARLIEST < time < _LATEST else None,
        values,
        next((name for name, value in given.items() if name not in values and value not in (None, "")), None),
    )


def rise(old: int, new: int) -> int | None:
    """How far a meter has moved, through zero if it wrapped. None if it was cleared."""
    if new >= old:
        return new - old
    wraps = (new + size - old for size in (10 ** max(len(str(old)), 8), 2**32) if 0.99 * size < old < size)
    return next((moved for moved in wraps if moved < old / 10), None)


def _number(value: Any) -> float | None:
    try:
        number = value if type(value) is int else float(value)
    except (TypeError, ValueError):
        return None
    return number if 0 <= number < 10**14 else None


def _count(value: Any) -> int | None:
    number = _number(value)
    return None if number is None or number % 1 else int(number)


def _id(value: Any) -> str | None:
    text = "" if value is None else str(value).strip()
    return text.encode(errors="replace").decode() if text.strip("0") else None
