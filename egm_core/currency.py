"""Currencies, and the sign with which money is being shown.

Our own labels and stored sentences write money as `$`, and `localised` puts the workspace's sign in its place.
"""

from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from contextvars import ContextVar

_CODES = (
    "USD CAD AUD NZD SGD HKD MXN BRL ARS CLP COP TWD EUR GBP JPY CNY CHF SEK NOK DKK ISK PLN CZK HUF RON BGN ZAR "
    "INR KRW PHP MOP MYR THB VND IDR TRY RUB UAH ILS PEN NGN KES BTC"
)
CURRENCY_CODES = _CODES.split()
# A sign, and the currencies that it can stand for.
CURRENCIES = {code: frozenset([code]) for code in CURRENCY_CODES} | {
    sign: frozenset(codes.split())
    for sign, codes in {
        "$": "USD CAD AUD NZD SGD HKD MXN BRL ARS CLP COP TWD", "US$": "USD", "C$": "CAD", "CA$": "CAD", "A$": "AUD",
        "AU$": "AUD", "NZ$": "NZD", "S$": "SGD", "HK$": "HKD", "R$": "BRL", "€": "EUR", "£": "GBP", "¥": "JPY CNY",
        "KR": "SEK NOK DKK ISK", "KR.": "SEK NOK DKK ISK", "ZŁ": "PLN", "KČ": "CZK", "FT": "HUF", "FR.": "CHF",
        "R": "ZAR", "₹": "INR", "₩": "KRW", "₱": "PHP", "₺": "TRY", "₽": "RUB",
    }.items()
}  # fmt: skip
_SHOWN = ("$", "€", "£", "¥", "kr", "zł", "Kč", "Ft", "R", "₹", "₩", "₱", "₺", "₽")
# Roughly how many units go to a dollar. It sizes the defaults that are sums of money, and converts no amount.
_SIZES = {
    10: "BRL CNY CZK DKK HKD MOP MXN NOK SEK THB TRY TWD UAH ZAR", 100: "HUF INR ISK JPY KES PHP RUB",
    1_000: "ARS CLP COP KRW NGN", 10_000: "IDR VND",
}  # fmt: skip

_sign: ContextVar[Callable[[], str]] = ContextVar("sign", default=lambda: "$")


def sign_of(codes: Set[str]) -> str:
    """How to write money that is in one of these currencies. Where nothing is known, that is `$`."""
    return next((sign for sign in _SHOWN if codes <= CURRENCIES[sign.upper()]), min(codes, default=""))


def size_of(codes: Set[str]) -> int:
    """The power of ten nearest to a dollar's worth, in the dearest of these currencies."""
    sizes = {code: size for size, names in _SIZES.items() for code in names.split()}
    return min((sizes.get(code, 1) for code in codes), default=1)


@contextmanager
def shown_as(sign: str | Callable[[], str]) -> Iterator[None]:
    """Write money with this sign inside the block."""
    token = _sign.set(sign if callable(sign) else lambda: sign)
    try:
        yield
    finally:
        _sign.reset(token)


def sign() -> str:
    return _sign.get()()


def localised(text: str) -> str:
    """One of our own labels or sentences, never a user's text, with the sign in use."""
    own = sign() if "$" in text else "$"
    return text.replace(", $", f", {own}").replace("$", own + "\N{NO-BREAK SPACE}" * own.isalpha())
