"""JSON Lines, parsed by DuckDB: one object a line. Nested keys become columns named `outer.inner`."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from egm_core import parallel
from egm_core.errors import UserError
from egm_core.logs.files import limits
from egm_core.logs.files.blocks import Block, read_blocks
from egm_core.logs.files.cells import Cells, Piece, Reject, Table, Wanted, by_duckdb, cut_short
from egm_core.logs.files.sources import Source

Pointers = dict[str, str]  # column -> its JSON Pointer
_COMMENTS = (b"//", b"#", b"```")
_AROUND = " \t[],\ufeff"  # so an array is read too, if it has one object on each line


@dataclass(frozen=True)
class JsonTable(Table):
    pointers: Pointers
    form = "JSON Lines"

    def pieces(self, head: bool = False) -> Iterator[Piece]:
        for block in read_blocks(self.source, False, head):
            yield Piece(partial(json_cells, self.name, self.pointers, block), block.share)


def open_json(source: Source) -> JsonTable:
    """The whole file is read for its keys, since one that is left out when empty may first appear late."""
    pointers: Pointers = {}
    for found in parallel.each(json_pointers, read_blocks(source, quoted=False, head=True)):
        pointers |= found
        limits.check_columns(source.name, len(pointers))
    if not pointers:
        remedy = "If it is a JSON array, or indented, save it as JSON Lines, with one object on each line."
        raise UserError(f"No line of {source.name} is one whole JSON object.", remedy)
    return JsonTable(source, source.name, tuple(pointers), pointers)


def is_json(head: Block) -> bool:
    lines = (line.strip() for line in head.lines)
    first = next((line for line in lines if line and not line.startswith(_COMMENTS)), b"")
    return first.startswith((b"{", b"[{")) or first == b"["


def json_pointers(block: Block) -> Pointers:
    structures = by_duckdb(_texts(block), "try(json_structure(text))::VARCHAR")
    found = [json.loads(text) for text in structures.unique().drop_null().to_pylist() if text.startswith("{")]
    return {".".join(path): "".join(map(_pointer, path)) for structure in found for path in _paths(structure)}


def json_cells(name: str, pointers: Pointers, block: Block, wanted: Wanted) -> Cells:
    extract = "CASE WHEN text LIKE '{%' THEN try(json_extract_string(text, $1::VARCHAR[])) END"
    found = by_duckdb(_texts(block), extract, [pointers[column] for column in wanted])
    good, lines = found.is_valid().to_numpy(False), np.arange(block.first_line, block.first_line + block.count)
    rejects = [reject for line in lines[~good].tolist() for reject in _no_object(name, block, line)]
    found, lines = found.filter(good), lines[good]
    cells = {column: pc.list_element(found, at) for at, column in enumerate(wanted)}
    # A whole number that was once a float, as pandas writes ids, is the same number.
    named = {column: pc.replace_substring_regex(text, r"^(\d+)\.0$", r"\1") for column, text in cells.items()}
    return Cells(named, lines, lambda at: [[block.text(line)] for line in lines[at]], rejects, separator="")


def objects(name: str, block: Block, rejects: list[Reject]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each object whole, with its line, which holds one or an array of them. Any other is added to `rejects`."""
    arrays = by_duckdb(_texts(block), "try(json('[' || text || ']'))::VARCHAR")
    for line, text in enumerate(arrays.to_pylist(), block.first_line):
        records = json.loads(text or "[0]")
        if all(isinstance(record, dict) for record in records):
            yield from ((line, record) for record in records)
        else:
            rejects += _no_object(name, block, line)


def _texts(block: Block) -> pa.Array:
    return pc.utf8_trim(pa.array(block.lines, pa.string()), _AROUND)


def _no_object(name: str, block: Block, line: int) -> list[Reject]:
    text = block.text(line)
    if not text.strip(_AROUND) or text.strip().encode().startswith(_COMMENTS):
        return []
    if line > 1 and block.is_open and line == block.first_line + block.count - 1:
        raise cut_short(name, line, text)
    return [(line, "The line is not one JSON object", text)]


def _paths(structure: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for key, inner in structure.items():
        yield from ((key, *path) for path in _paths(inner)) if isinstance(inner, dict) else [(key,)]


def _pointer(key: str) -> str:
    return "/" + key.replace("~", "~0").replace("/", "~1")
