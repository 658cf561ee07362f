"""JSON Lines: one object a line. Nested keys become columns named `outer.inner`."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json as arrow_json

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.blocks import HEAD_BYTES, Block, read_blocks
from egm_core.logs.files.cells import Cells, Piece, Reject, Wanted, as_text, cell_text, cut_short
from egm_core.logs.files.sources import Source

_COMMENTS = (b"//", b"#", b"```")


@dataclass(frozen=True)
class JsonTable:
    source: Source
    header: tuple[str, ...]
    form = "JSON Lines"

    @property
    def name(self) -> str:
        return self.source.name

    def pieces(self) -> Iterator[Piece]:
        for block in read_blocks(self.source, quoted=False):
            yield Piece(partial(json_cells, self.name, block), block.share)

    def sample(self) -> Cells:
        return json_cells(self.name, next(read_blocks(self.source, False, HEAD_BYTES)), as_text(self.header))


def open_json(source: Source) -> JsonTable:
    """The whole file is read for its keys, since one that is left out when empty may first appear late."""
    header: dict[str, None] = {}
    for keys in parallel.each(partial(json_keys, source.name), read_blocks(source, quoted=False)):
        header |= dict.fromkeys(keys)
        limits.check_columns(source.name, len(header))
    if not header:
        raise UserError(
            f"No line of {source.name} is one whole JSON object. If it is a JSON array, or indented, "
            "save it as JSON Lines, with one object on each line."
        )
    return JsonTable(source, tuple(header))


def is_json(head: Block) -> bool:
    lines = (line.strip() for line in head.lines)
    first = next((line for line in lines if line and not line.startswith(_COMMENTS)), b"")
    return first.startswith((b"{", b"[{")) or first == b"["


def objects(name: str, block: Block, rejects: list[Reject]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object with its line. A line that holds none is added to `rejects`."""
    for line, raw in enumerate(block.lines, block.first_line):
        # An array is read too, if it has one object on each line.
        text = raw.strip(b" \t[],").removeprefix(b"\xef\xbb\xbf")
        if not text or text.startswith(_COMMENTS):
            continue
        value = None
        with suppress(ValueError, RecursionError):
            value = json.loads(text[:-2] + b"}" if text.endswith(b",}") else text)
        if isinstance(value, dict):
            yield line, value
        elif line > 1 and block.is_open and line == block.first_line + block.count - 1:
            raise cut_short(name, line, raw.decode())
        else:
            rejects.append((line, "The line is not one JSON object", raw.decode()))


def json_keys(name: str, block: Block) -> list[str]:
    table = _by_arrow(block, None)
    if table is not None:
        return table.column_names
    return list({key: None for _, record in objects(name, block, []) for key in _flat(record)})


def json_cells(name: str, block: Block, wanted: Wanted) -> Cells:
    rejects: list[Reject] = []
    table = _by_arrow(block, wanted)
    if table is not None:
        lines = np.arange(block.first_line, block.first_line + block.count)
        columns = {key: table[key].combine_chunks() for key in wanted}
    else:
        found = {line: _flat(record) for line, record in objects(name, block, rejects)}
        lines = np.array(list(found), np.int64)
        columns = {key: pa.array([_text(record.get(key)) for record in found.values()], pa.string()) for key in wanted}
    return Cells(columns, lines, lambda at: [[block.text(line)] for line in lines[at]], rejects, separator="")


def _by_arrow(block: Block, wanted: Wanted | None) -> pa.Table | None:
    """None unless each line is one flat object, and each key keeps to the type of its first values."""
    first = [record for _, record in objects("", block.whole_lines(), [])]
    types = {key: pa.string() for record in first for key, value in record.items() if isinstance(value, str)}
    with suppress(pa.ArrowInvalid, UnicodeError):
        table = arrow_json.read_json(
            io.BytesIO(block.data),
            arrow_json.ReadOptions(use_threads=False, block_size=len(block.data) + 2),
            arrow_json.ParseOptions(explicit_schema=pa.schema(types)),
        )
        # Arrow turns text that looks like a time into one, and a very long whole number into a float.
        exact = all(
            kind in (pa.string(), pa.int64(), pa.null())
            or (kind == pa.float64() and (wanted is None or not pa.types.is_dictionary(wanted.get(key, kind))))
            for key, kind in zip(table.column_names, table.schema.types, strict=True)
        )
        if exact and len(table) == block.count and set(wanted or ()) <= set(table.column_names):
            return table
    return None


def _flat(record: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in record.items():
        flat |= _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {_text(prefix + key): value}
    return flat


def _text(value: Any) -> str:
    text = cell_text(value)
    return text if text.isascii() else text.encode(errors="replace").decode()  # JSON can hold half a character
