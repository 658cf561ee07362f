"""From paths to readers."""

import codecs
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from egm_core.errors import UserError
from egm_core.logs import matching
from egm_core.logs.files.blocks import HEAD_BYTES
from egm_core.logs.files.cells import Table
from egm_core.logs.files.forms import open_tables, text_head
from egm_core.logs.files.json_lines import is_json
from egm_core.logs.files.sources import Source, find_sources
from egm_core.logs.mapping import Mapping, header_key
from egm_core.logs.reader import open_log
from egm_core.logs.sas.reader import HEADER, SasLog, is_sas
from egm_core.logs.schema import LogReader
from egm_core.logs.values.conventions import Ends


@dataclass
class Found:
    """What a list of paths holds."""

    logs: list[Table | SasLog] = field(default_factory=list)  # in the order given
    skipped: list[str] = field(default_factory=list)  # sheets of notes or totals beside a log, and empty parts

    def by_header(self) -> dict[str, list[Table]]:
        groups: dict[str, list[Table]] = {}
        for table in self.logs:
            if isinstance(table, Table):
                groups.setdefault(header_key(table.header), []).append(table)
        return groups

    def readers(self, mappings: dict[str, Mapping], zone: str, ends: Ends = None) -> list[LogReader]:
        """`mappings` has one for each key of `by_header`."""
        groups = {key: iter(open_group(tables, mappings[key], zone, ends)) for key, tables in self.by_header().items()}
        return [next(groups[header_key(log.header)]) if isinstance(log, Table) else log for log in self.logs]


def find_logs(paths: Sequence[str | Path | Source], mapping_for: Callable[[tuple[str, ...]], Mapping]) -> Found:
    if not paths:
        raise UserError("Give at least one file.")
    found, sources = Found(), [source for path in paths for source in find_sources(path)]
    for source in sources:
        head = text_head(source)
        if head is not None and is_json(head) and is_sas(head):
            mapping = mapping_for(HEADER)
            found.logs.append(SasLog(replace(source, encoding=mapping.encoding), mapping))
            continue
        tables = logs = open_tables(source, unnamed=True)
        if len(tables) > 1:
            fields = [matching.suggest(table.sample(), mapping_for(table.header)) for table in tables]
            logs = [table for table, one in zip(tables, fields, strict=True) if {"timestamp", "amount"} <= one.keys()]
            logs = logs or [max(tables, key=lambda table: len(table.header) * len(table.sample().lines))]
        elif len(sources) > 1 and getattr(tables[0], "height", 1) == 0:
            logs = []
        keys = {header_key(table.header) for table in logs}
        found.skipped += [table.name for table in tables if header_key(table.header) not in keys]
        found.logs += [table for table in tables if header_key(table.header) in keys]
    if not found.logs:
        raise UserError("The files hold no rows.")
    return found


def open_group(tables: Sequence[Table], mapping: Mapping, zone: str, ends: Ends = None) -> list[LogReader]:
    """Readers for tables of one header. What is assumed of one holds for all."""
    tables, logs = [in_encoding(table, mapping) for table in tables], []
    for table in tables:
        logs.append(open_log(table, mapping, zone, tables, ends))
        mapping = logs[-1].mapping
    return [log if log.mapping == mapping else open_log(log.table, mapping, zone, tables, ends) for log in logs]


def in_encoding(table: Table, mapping: Mapping) -> Table:
    """A mapping is found by the header, so the encoding that it names is known only once the file has been opened."""
    if mapping.encoding is None or table.form not in ("CSV", "JSON Lines"):
        return table
    with suppress(UnicodeDecodeError):  # text that is sound UTF-8 throughout has been saved again since it was named
        texts = codecs.iterdecode((piece for piece, _ in table.source.pieces(HEAD_BYTES)), "utf-8")
        if sum(not text.isascii() for text in texts):
            return table
    return open_tables(replace(table.source, encoding=mapping.encoding), unnamed=True)[0]


def fitted(given: Mapping, header: tuple[str, ...], headers: Sequence[tuple[str, ...]]) -> Mapping:
    """One mapping may serve files of several kinds. Each takes the columns that it has, unless none has them."""

    def applies(column: str) -> bool:
        return bool(matching.find_column(header, column)) or not any(matching.find_column(h, column) for h in headers)

    return replace(given, columns={name: column for name, column in given.columns.items() if applies(column)})
