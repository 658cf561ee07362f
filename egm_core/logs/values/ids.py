"""Ids, which are text: `007` is not `7`."""

import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core.logs.values.distinct import MISSING, distinct, matching

# Plain ASCII with no space at either end, and too long or too numeric to mean "missing".
_TIDY = r"^(\d+|[0-9A-Za-z][ -~]{3,}[!-~]|[A-Za-z][-_ ]?\d+)$"
_INVISIBLE = re.compile(r"[\0\ufeff\u200b]|\x1b\[[\d;]*m")
# What a spreadsheet makes of a long card number, and what is left of a byte that is not text.
_SPOILED = r"^\d[.,]\d+E\+\d\d$|\x{FFFD}"
_STAND_IN = r"(?i)^(0{1,40}|9{4,40}|-1|-9+|unknown|anon(ymous)?|guest|un(carded|rated)|(no|non).?card(ed)?)$"
_ERROR = re.compile(r"#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NULL!|NUM!|SPILL!|CALC!|ERROR!|NV|WERT!|BEZUG!|NOM\?|#+)")


def parse_ids(column: pa.Array, lines: np.ndarray) -> tuple[pa.DictionaryArray, np.ndarray | None]:
    """The ids, null where missing, and the rows whose id is spoiled, if there are any."""
    if pa.types.is_floating(column.type):  # whole numbers, stored as floats for the sake of empty cells
        column = pa.array([None if value is None else f"{value:.16g}" for value in column.to_pylist()], pa.string())
    found = distinct(column, lines)
    values, codes = found.values, found.codes
    spoiled = marked[codes] if (marked := matching(values, _SPOILED)).any() else None
    untidy = ~matching(values, _TIDY)
    if not untidy.any():
        return pa.DictionaryArray.from_arrays(codes, values, safe=False), spoiled
    tidied = pa.array([tidy(value) for value in values.filter(untidy).to_pylist()], pa.string())
    merged = pc.replace_with_mask(values, untidy, tidied).dictionary_encode()
    codes = merged.indices.fill_null(-1).to_numpy().take(codes)  # Arrow is slow to take among nulls
    return pa.DictionaryArray.from_arrays(pc.if_else(codes >= 0, codes, None), merged.dictionary, safe=False), spoiled


def stand_ins(cards: pa.Array) -> list[str]:
    """Those of these distinct cards that look like what systems write for no card. One in a run of numbers does not."""

    def in_a_run(card: str) -> bool:
        near = [f"{abs(int(card) - step):0{len(card)}}" for step in range(1, 10)] if card.isdigit() else []
        return bool(pc.any(pc.is_in(cards, pa.array(near, cards.type))).as_py())

    return [card for card in cards.filter(matching(cards, _STAND_IN)).to_pylist() if not in_a_run(card)]


def tidy(value: str) -> str | None:
    text = unicodedata.normalize("NFC", _INVISIBLE.sub("", value)).replace("\xa0", " ").strip()
    if text.startswith('="') and text.endswith('"'):  # how exports keep Excel from dropping zeros
        text = text[2:-1]
    return None if text.lower() in MISSING or _ERROR.fullmatch(text) else text
