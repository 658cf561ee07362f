"""Where every imported row went: the counts of each import, and the rows set aside."""

from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd
import pyarrow.parquet as pq

from egm_core.ledger import REJECTS_FILE
from egm_core.logs.schema import REJECTS
from egm_core.results.ledger import import_counts, imports_of
from egm_core.store import kinds
from egm_core.store.workspace import Workspace


def list_imports(workspace: Workspace) -> list[dict[str, Any]]:
    """The imports that count now, each with its `id` and its `import_counts`."""
    ledger = workspace.latest(kinds.LEDGER)
    counts = import_counts(ledger, workspace.time_zone) if ledger else []
    return [{"id": imported.id, **count} for imported, count in zip(imports_of(ledger), counts, strict=True)]


def rejects(workspace: Workspace, imports: Collection[int] | None = None) -> Iterator[pd.DataFrame]:
    """The rows of these imports, or of all, that could not be read: `file`, `line`, `reason` and `text`."""
    columns = ["file", *REJECTS.names]
    found = False
    for result in imports_of(workspace.latest(kinds.LEDGER)):
        if not result.summary["rejected"] or (imports is not None and result.id not in imports):
            continue
        with pq.ParquetFile(result.files[REJECTS_FILE]) as file:
            for batch in file.iter_batches():
                found = True
                yield batch.to_pandas().assign(file=result.params["name"])[columns]
    if not found:
        yield REJECTS.empty_table().to_pandas().assign(file="")[columns]
