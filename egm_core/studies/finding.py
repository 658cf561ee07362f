"""Find a study's logs among a user's files, under any name, and open them as they were read."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from egm_core.errors import UserError
from egm_core.logs.files.cells import Table
from egm_core.logs.files.forms import open_tables
from egm_core.logs.files.sources import Source, find_sources, list_files
from egm_core.logs.mapping import Mapping, header_key
from egm_core.logs.opening import Found, find_logs
from egm_core.logs.schema import LogReader
from egm_core.studies.record import Input

LISTED = 5


def open_inputs(inputs: Sequence[Input], places: Sequence[str | Path], outside: Path) -> list[LogReader]:
    """A reader for each input, from these files and folders. The folder `outside` is not searched."""
    found: dict[str, list[tuple[Source, Table | None]]] = {}
    for fingerprint, source, sheet in _fingerprints([file for one in places for file in list_files(one, outside)]):
        found.setdefault(fingerprint, []).append((source, sheet))
    if lacking := [one["name"] for one in inputs if one["fingerprint"] not in found]:
        more = f" and {len(lacking) - LISTED:,} more" if len(lacking) > LISTED else ""
        raise UserError(
            f"No file there has the contents of {', '.join(lacking[:LISTED])}{more}.",
            "Give the folder of the original logs. They may have been renamed, but not saved again.",
        )
    readers: list[LogReader] = []
    for one in inputs:
        source, sheet = max(found[one["fingerprint"]], key=lambda pair: Path(pair[0].name).name in one["name"])
        readers += _open(source, sheet, Mapping.from_json(one["mapping"]), one["time_zone"])
    return readers


def _open(source: Source, sheet: Table | None, mapping: Mapping, zone: str) -> list[LogReader]:
    logs = Found([sheet]) if sheet else find_logs([source], lambda header: mapping)
    return logs.readers({header_key(log.header): mapping for log in logs.logs if isinstance(log, Table)}, zone)


def _fingerprints(files: list[Source]) -> Iterator[tuple[str, Source, Table | None]]:
    for file in files:
        with suppress(UserError, OSError):  # what cannot be read is no log of the study
            for source in find_sources(file):
                yield source.fingerprint(), source, None
                for sheet in open_tables(source, unnamed=True) if source.head(2) == b"PK" else ():
                    yield source.fingerprint(sheet.name.removeprefix(source.name)), source, sheet
