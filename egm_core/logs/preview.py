"""The start of a log before it is imported: as it is written, and as it will be read."""

from dataclasses import dataclass
from itertools import islice

import pandas as pd
import pyarrow as pa

from egm_core.errors import UserError
from egm_core.logs import names
from egm_core.logs.files.cells import Cells, column_text
from egm_core.logs.schema import EVENTS, LogReader
from egm_core.progress import silent

ROWS = 6


@dataclass(frozen=True)
class Preview:
    rows: pd.DataFrame  # the first transactions, under their fields' labels
    rejects: pd.DataFrame
    read: int  # rows, accepted or rejected
    notes: list[str]


def as_written(sample: Cells) -> pd.DataFrame:
    return pd.DataFrame({name: column_text(column[:ROWS]).to_pylist() for name, column in sample.columns.items()})


def as_read(log: LogReader, zone: str) -> Preview:
    # Asking for a second batch runs the closing checks of a file that has only one.
    batches = list(islice(log.batches(silent), 2))
    rows = next((batch.rows for batch in batches if len(batch.rows)), None)
    if rows is None:
        raise UserError(f"No transaction can be read from the start of {log.name}.")
    first = rows[:ROWS].to_pandas()
    first["timestamp"] = first["timestamp"].dt.tz_convert(zone).dt.strftime("%d %b %Y %H:%M:%S %Z")
    first["event"] = [names.MEANINGS[EVENTS[code]] for code in first["event"]]
    shown = {
        field.label: first[name] / 100 if name in names.MONEY else first[name].astype(object)
        for name, field in names.FIELDS.items()
        if name in first and first[name].notna().any()
    }
    rejects = pa.concat_tables([batch.rejects for batch in batches]).to_pandas()
    read = len(rejects) + sum(len(batch.rows) for batch in batches)
    return Preview(pd.DataFrame(shown), rejects, read, log.details.get("notes", []))
