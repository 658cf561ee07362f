"""Numbers as people read them."""

from fractions import Fraction
from math import floor, isnan, log10

from egm_core.currency import localised

MISSING = "–"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 session`, `1,200 sessions`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def figure(value: float | None, digits: int = 3) -> str:
    """A number to about `digits` significant figures, never in exponent form."""
    if value is None or isnan(value):
        return MISSING
    decimals = min(max(digits - 1 - floor(log10(abs(value))), 0), 6) if value else 0
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def money(value: float | None) -> str:
    if value is None or isnan(value):
        return MISSING
    return localised(f"{'−' if round(value, 2) < 0 else ''}${abs(value):,.2f}")


def percent(share: float | None) -> str:
    """A share from 0 to 1. A small one keeps enough decimals not to read as none."""
    if share is None or isnan(share):
        return MISSING
    return f"{figure(100 * share, 1 if abs(share) < 0.01 else 3 if abs(share) > 0.99 else 2)}%"


def odds(share: float) -> str:
    """`1 in 5`, `18 in 100`."""
    chance = Fraction(round(100 * share), 100)
    return f"{chance.numerator} in {chance.denominator}" if chance.denominator <= 10 else f"{100 * share:.0f} in 100"


def duration(seconds: float | None) -> str:
    if seconds is None or isnan(seconds):
        return MISSING
    for size, unit in ((86_400, "days"), (3_600, "h"), (60, "min")):
        if abs(seconds) >= 1.5 * size:
            return f"{figure(seconds / size, 2)} {unit}"
    return f"{figure(seconds, 2)} s"


def size(count: int) -> str:
    """A number of bytes: `12 kB`, `1.7 GB`."""
    unit, name = next((pair for pair in ((1e9, "GB"), (1e6, "MB")) if count >= pair[0]), (1e3, "kB"))
    return f"{figure(count / unit, 2)} {name}"


def quantity(value: float | None, unit: str) -> str:
    """A value in a feature's unit: `$`, `s`, `share`, or anything else as a plain number."""
    return {"$": money, "s": duration, "share": percent}.get(unit, figure)(value)


def amount(value: float | None, unit: str) -> str:
    """As `quantity`, but a large sum of money has no cents."""
    text = quantity(value, unit)
    return (
        money(round(value)).removesuffix(".00") if unit == "$" and value is not None and abs(value) >= 1_000 else text
    )


def in_unit(label: str, unit: str, typical: float) -> tuple[float, str]:
    """What to divide values by for an axis or a column, and its title. Long times are in minutes."""
    if unit == "s" and typical >= 180:
        return 60, f"{label}, min"
    return 1, localised(f"{label}, {unit}") if unit in ("$", "s") else label
