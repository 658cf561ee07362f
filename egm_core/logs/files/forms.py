"""Telling a file's form from its first bytes, whatever its name ends in."""

import json
import re

from egm_core.errors import UserError
from egm_core.logs.files.blocks import Block, read_blocks
from egm_core.logs.files.cells import Table
from egm_core.logs.files.delimited import DelimitedTable, find_layout
from egm_core.logs.files.json_lines import is_json, open_json
from egm_core.logs.files.parquet import open_parquet
from egm_core.logs.files.sources import Source
from egm_core.logs.files.workbook import open_sheets

_PARQUET, _ZIP = b"PAR1", b"PK\x03\x04"
_OTHER_FORMS = {
    rb"%PDF": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8": "a picture",
    rb"\xd0\xcf\x11\xe0": "an old Excel file, or one with a password",
    rb"7z\xbc\xaf|Rar!|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|(?s:.{257})ustar": "an archive other than zip or gzip",
    rb"SQLite format": "a database",
    rb"(?i)(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html|table)": "a web page or XML",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")


def open_tables(source: Source, unnamed: bool = False) -> list[Table]:
    """The tables in one file: one, or a workbook's sheets in their order. `unnamed` is as for `find_layout`."""
    if (head := text_head(source)) is not None:
        if is_json(head):
            return [open_json(source)]
        layout = find_layout(source.name, head, unnamed)
        return [DelimitedTable(source, source.name, layout.header, layout)]
    if source.head(4) == _PARQUET:
        return [open_parquet(source)]
    if source.member is not None and source.member.lower().endswith(".zip"):
        raise UserError(f"{source.name} is a zip inside a zip. Unpack the outer one first.")
    return list(open_sheets(source))


def text_head(source: Source) -> Block | None:
    """A text file's first lines. None for Parquet or a workbook."""
    if source.head(4) in (_PARQUET, _ZIP):
        return None
    _refuse_other_forms(source)
    head = next(read_blocks(source, True, head=True), None)
    if head is None:
        raise UserError(f"{source.name} is empty.")
    return head


def _refuse_other_forms(source: Source) -> None:
    start = source.head(4096)
    found = next((form for mark, form in _OTHER_FORMS.items() if re.match(mark, start)), None)
    is_wide = not json.detect_encoding(start).startswith("utf-8") and start.strip(b"\0")
    if found is None and not is_wide and len(_CONTROL.findall(start)) > len(start) / 20:
        found = "not text"
    if found:
        raise UserError(
            f"{source.name} is {found}. Give CSV, TSV, xlsx, Parquet or JSON Lines, plain or in gzip or zip."
        )
