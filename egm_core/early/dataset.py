"""Models' inputs on disk, so that memory does not grow with the number of sessions."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from egm_core.early.prefixes import Layout, pad, record_type
from egm_core.early.split import MORE_TRAINING, TEST, TRAINING, VALIDATION
from egm_core.early.tabular import WINDOW, feature_table

PARTS = (TRAINING, VALIDATION, TEST, MORE_TRAINING)
FEWEST_SCORED = 20  # sessions, below which no figure is given


@dataclass(frozen=True)
class Piece:
    """One shard's inputs."""

    records: dict[int, np.ndarray]  # by part
    tables: dict[tuple[int, int], pd.DataFrame]  # by part and count


def make_piece(part_of: pd.Series, steps: int, counts: Sequence[int], layout: Layout, rows: pd.DataFrame) -> Piece:
    """`part_of` is indexed by session id. Only the `counts` get tables for classic models."""
    records = pad(rows, steps, layout.games)
    parts = part_of.loc[records["session_id"]].to_numpy()
    classic = records[parts != MORE_TRAINING]
    tabled = rows[rows["session_id"].isin(classic["session_id"])]
    tables: dict[tuple[int, int], pd.DataFrame] = {}
    for count in counts if len(tabled) else ():
        table = feature_table(tabled, count, layout, classic)
        tables |= {(part, count): table[parts[parts != MORE_TRAINING] == part] for part in (TRAINING, VALIDATION, TEST)}
    return Piece({part: records[parts == part] for part in PARTS}, tables)


class Dataset:
    """The sessions of each part, in the order of the `pieces`, with their inputs in files under `folder`.

    `sessions` has `session_id`, `label` (from 0), `transactions`, `machine_id` and `player_id`.
    """

    def __init__(
        self, folder: Path, sessions: pd.DataFrame, classes: int, steps: int, layout: Layout, pieces: Iterable[Piece]
    ) -> None:
        self.folder, self.classes, self.steps, self.layout = folder, classes, steps, layout
        self.columns: dict[int, list[str]] = {}
        ids: dict[int, list[int]] = {part: [] for part in PARTS}
        for piece in pieces:
            for part, records in piece.records.items():
                ids[part] += records["session_id"].tolist()
                with (folder / f"records-{part}").open("ab") as file:
                    file.write(records.tobytes())
            for (part, count), table in piece.tables.items():
                self.columns[count] = list(table.columns)
                with (folder / f"table-{part}-{count}").open("ab") as file:
                    file.write(table.to_numpy().tobytes())
        by_id = sessions.set_index("session_id")
        self.sessions = {part: by_id.loc[ids[part]].reset_index() for part in PARTS}
        self.labels = {part: frame["label"].to_numpy() for part, frame in self.sessions.items()}
        # Once a window ends after every session has, a higher count adds only columns of zeros.
        longest = sessions["transactions"].max()
        whole = min((count for count in self.columns if count > longest and count % WINDOW == 0), default=steps)
        self.same_as = {count: min(count, whole) for count in self.columns}
        self.columns = {count: self.columns[same] for count, same in self.same_as.items()}

    def table(self, part: int, count: int) -> np.ndarray:
        file = self.folder / f"table-{part}-{self.same_as[count]}"
        return np.fromfile(file, np.float32).reshape(-1, len(self.columns[count]))

    def records(self, part: int, start: int, size: int) -> np.ndarray:
        # Read, not mapped: mapped pages would count against the worker's memory limit.
        kind = record_type(self.steps)
        return np.fromfile(self.folder / f"records-{part}", kind, size, offset=start * kind.itemsize)

    def chunks(self, part: int, size: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """A part's records and labels, `size` at a time."""
        for start in range(0, len(self.labels[part]), size):
            yield self.records(part, start, size), self.labels[part][start : start + size]

    def lengths(self, part: int) -> np.ndarray:
        return self.sessions[part]["transactions"].to_numpy()

    def in_play(self, part: int, count: int) -> np.ndarray:
        """Which sessions go on after `count` transactions."""
        return self.lengths(part) > count
