"""Find a study's logs among a user's files, under any name, and open them as they were read."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from egm_core.errors import UserError
from egm_core.logs.files.cells import Table
from egm_core.logs.files.forms import open_tables
from egm_core.logs.files.sources import Source, find_sources, list_files
from egm_core.logs.mapping import Mapping
from egm_core.logs.opening import Found, find_logs
from egm_core.logs.schema import LogReader
from egm_core.studies.record import Input

LISTED = 5
File = tuple[Source, Table | None]  # with its sheet, if it is a workbook


def open_inputs(inputs: Sequence[Input], places: Sequence[str | Path], outside: Path) -> list[LogReader]:
    """A reader for each input, from these files and folders. The folder `outside` is not searched."""
    found: dict[str, list[File]] = {}
    for fingerprint, source, sheet in _fingerprints([file for one in places for file in list_files(one, outside)]):
        found.setdefault(fingerprint, []).append((source, sheet))
    if lacking := [one["name"] for one in inputs if one["fingerprint"] not in found]:
        more = f" and {len(lacking) - LISTED:,} more" if len(lacking) > LISTED else ""
        raise UserError(
            f"No file there has the contents of {', '.join(lacking[:LISTED])}{more}.",
            "Give the folder of the original logs. They may have been renamed, but not saved again or added to.",
        )
    # Files of one kind are opened together, since one may settle what another leaves open, such as the order of dates.
    kinds: dict[tuple[str, str], list[int]] = {}
    for place, one in enumerate(inputs):
        kinds.setdefault((json.dumps(one["mapping"]), one["time_zone"]), []).append(place)
    readers: dict[int, LogReader] = {}
    for (text, zone), group in kinds.items():
        files = [_likeliest(inputs[place], found[inputs[place]["fingerprint"]]) for place in group]
        readers |= zip(group, _open(files, Mapping.from_json(json.loads(text)), zone), strict=True)
    return [readers[place] for place in range(len(inputs))]


def _likeliest(wanted: Input, alike: list[File]) -> File:
    """Among files of one size and start: the very file, or else its namesake."""
    if len(alike) == 1:
        return alike[0]
    return max(
        alike, key=lambda file: (file[0].sha256() == wanted["sha256"], Path(file[0].name).name in wanted["name"])
    )


def _open(files: list[File], mapping: Mapping, zone: str) -> list[LogReader]:
    logs = Found([sheet or find_logs([source], lambda header: mapping).logs[0] for source, sheet in files])
    return logs.readers(dict.fromkeys(logs.by_header(), mapping), zone)


def _fingerprints(files: list[Source]) -> Iterator[tuple[str, Source, Table | None]]:
    for file in files:
        with suppress(UserError, OSError):  # what cannot be read is no log of the study
            for source in find_sources(file):
                yield source.fingerprint(), source, None
                for sheet in open_tables(source, unnamed=True) if source.head(2) == b"PK" else ():
                    yield sheet.fingerprint, source, sheet
