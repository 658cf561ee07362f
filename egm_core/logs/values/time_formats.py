"""The `strptime` format of a time, from its shape: the text with a 9 for every digit."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from egm_core.logs.values.conventions import DATE_ORDERS

# English, French, German, Spanish and Dutch, by their first letters.
_MONTHS = (
    "jan|ene", "feb|fev", "mar|mrz|mrt|maa", "apr|avr|abr", "may|mai|mei", "jun|juin", "jul|juil", "aug|aou|ago",
    "sep", "oct|okt", "nov", "dec|dez|dic",
)  # fmt: skip
_FILLER = r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|at|de|um|uhr|[ath年月日]"
_HALF = r"(?<![a-z])([ap])\.? ?m\b\.?"
# Each is replaced once, in this order. What is left of the digits is the date.
_DIRECTIVES = [
    (r"^9{8}(?=9{4}$|9{6}|[^9]|$)", "%Y%m%d"),
    (r"(?<=......)((?:9[:.h]99|9{6})(?:[.,]9+)?(?: ?[AaPp][Mm])? ?(?:UTC|GMT)?)[-+]99(?::?99)?(?![9:.])", r"\1%z"),
    (r"(?<!9)99?([:h])99(?!9)", r"%H\1%M"),
    (r"^(?!.*%H)(.{6,}[ T_])99?([.-])99(?=\2(?:99)(?!9)|[^9.-]|$)", r"\1%H\2%M"),
    (r"^(?!.*%H)(.{6,}[ T_](?=9{6}(?!9))|.*%d[ T_-]?)9999", r"\1%H%M"),
    (r"(?<=%M)([:.-]?)99(?!9)", r"\1%S"),
    (r"(?<=%S)([.,:])9{1,9}", r"\1%n"),
]


@dataclass(frozen=True)
class Spelling:
    """Words stay in a format as they are written. What they mean goes before the text, as `prefix`."""

    formats: tuple[tuple[str, str], ...]  # for each order of day, month and year that the shape allows
    prefix: str = ""
    zone: str = ""  # a name such as UTC or EDT that follows the time


@lru_cache(1 << 12)
def spelling_of(shape: str) -> Spelling | None:
    form, prefix, zone = shape.replace("%", "%%"), {}, ""
    for pattern, directive in _DIRECTIVES:
        form = re.sub(pattern, directive, form, count=1)
    unaccented = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", form))
    words = re.sub(r"%.|(?<=%z) ?([\[(].*[\])]|[A-Z]{3,5}$)", " ", unaccented)
    if half := re.search(_HALF, words, re.IGNORECASE):
        form, words, prefix["%p"] = form.replace("%H", "%I"), words.replace(half[0], " "), f"{half[1].upper()}M"
    for word in re.findall(r"[^\W\d_]+", words):
        if month := next((n for n, starts in enumerate(_MONTHS, 1) if re.match(starts, word.lower())), 0):
            prefix["%m"] = str(month)
        elif not re.fullmatch(_FILLER, word.lower()):
            if zone or not re.fullmatch("Z|[A-Z]{3,5}", word):
                return None
            zone = word
    sizes, gaps = [len(digits) for digits in re.findall("9+", form)], re.split("9+", form)
    if "%Y" in form:
        layouts = dict.fromkeys(DATE_ORDERS, "")
    elif "%m" in prefix:
        layouts = dict.fromkeys(DATE_ORDERS, "yd" if sizes[:1] == [4] else "dy")
    elif sizes[:1] == [4]:
        layouts = dict.fromkeys(DATE_ORDERS, "ymd")
    else:  # a short year comes first only where dashes follow it, as in 21-03-04
        layouts = {order: order for order in DATE_ORDERS if order != "ymd" or re.match("99-99?-99(?!9)", shape)}
    if len(layouts["dmy"]) != len(sizes) or ("%M" not in form and ("%z" in form or half or zone)):
        return None
    if sizes and sizes[layouts["dmy"].index("y")] not in (2, 4):
        return None

    def filled(layout: str) -> str:
        parts = ["%Y" if (part, size) == ("y", 4) else f"%{part}" for part, size in zip(layout, sizes, strict=True)]
        return "".join(f"{name}|" for name in prefix) + "".join(map(str.__add__, gaps, [*parts, ""]))

    formats = tuple((order, filled(layout)) for order, layout in layouts.items())
    return Spelling(formats, "".join(f"{value}|" for value in prefix.values()), "" if "%z" in form else zone)
