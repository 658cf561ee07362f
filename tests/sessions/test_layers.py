"""Layers, with their runs and reaches, against a dictionary."""

import numpy as np
import pytest

from egm_core.checksums import Files
from egm_core.ledger import lanes, layers
from egm_core.ledger.lanes import EVERYTHING, Shard, Window
from egm_core.ledger.layer import LayerWriter
from egm_core.ledger.layers import Layers

LANES, DAY = 6, 86_400_000_000


def table_of(rows):
    """From each lane and start's values, of which there may be several."""
    flat = [(lane, start, start + value, value) for (lane, start), values in sorted(rows.items()) for value in values]
    columns = np.array(flat, np.int64).reshape(-1, 4).T.copy()
    return lanes.as_table(dict(zip(("lane", "start", "end", "value"), columns, strict=True)))


@pytest.mark.parametrize("seed", range(4))
def test_any_window_of_any_depth_has_the_rows_that_stand(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(layers, "RUN", 4)
    random, rows, folders = np.random.default_rng(seed), {}, []
    for night in range(14):
        old = table_of(rows)
        rows = {key: values for key, values in rows.items() if random.random() > 0.03}
        # Mostly of tonight, and a few late or with a wild date.
        for days in random.choice([20 * night, 20 * night // 2, -(10**7), 10**7], 5, p=[0.8, 0.16, 0.02, 0.02]):
            key = int(random.integers(LANES)), int(days + random.integers(4)) * DAY
            rows[key] = random.integers(2 * DAY, size=random.integers(1, 3)).tolist()
        (folder := tmp_path / str(night)).mkdir()
        with LayerWriter(folder, "rows", night == 0) as writer:
            writer.write(layers.change(old, whole := table_of(rows)))
        folders.append(Files(folder, None))
        if seed % 2 and night < 6:  # as an earlier release left it
            (folder / "rows-reach.npy").unlink()
        Layers("rows", folders).store_run()

        stored, lane = Layers("rows", folders), np.flatnonzero(random.random(LANES) < 0.7)
        assert stored.table().to_pydict() == whole.to_pydict()
        window, shard = Window(lane, random.integers(20 * night + 5, size=len(lane)) * DAY), Shard(1, 5)
        every = lanes.as_columns(whole)
        inside = every["start"] >= window.of(every["lane"])
        assert stored.size(window) >= inside.sum()
        inside &= (every["lane"] >= shard.low) & (every["lane"] < shard.high)
        assert stored.table(shard, window=window).to_pydict() == whole.filter(inside).to_pydict()
        moved, _ = stored.moved_back(EVERYTHING, ["end"], window, layers.back_to_a_start)
        assert moved.since.tolist() == layers.back_to_a_start(every, window).since.tolist()
    assert len(stored.holding()) == 5  # the first, three runs, and one more
