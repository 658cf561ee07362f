"""Play that a new file repeats under other ids, at other times or with coarser ones.

Rare stretches, rows and runs of rows that both sides have suggest how far the clock has moved. Each such `shift` is
then tried on all rows, which pairs the file's lanes with earlier ones. Times are compared in whole `unit`s.
"""

import numpy as np
import pandas as pd

from egm_core.ledger.lanes import Columns

NEEDED = ("end", "rows", "stake", "bonus_stake", "primary_win", "bonus_win", "cash_in", "cash_out")
RUNS = (4, 12)  # rows


def stretch_marks(cut: Columns, source: int) -> Columns:
    """What FAR_SHIFTS reads of the stretches of one source, or with -1 of all that are stored."""
    lane, start, end = cut["lane"], cut["start"], cut["end"]
    gap = np.where(np.roll(lane, -1) == lane, np.roll(start, -1) - end, 0)
    sign = _hashed(end - start, gap, *(cut[name] for name in NEEDED[1:]))
    return {"lane": lane, "start": start, "source": np.full(len(lane), source), "sign": sign}


def row_marks(rows: Columns, new: bool) -> Columns:
    """What the other queries read of the rows of the new file, or of the earlier ones."""
    sign = _hashed(rows["event"], rows["amount"], rows["win"])
    marks = {"lane": rows["lane"], "time": rows["timestamp"], "source": rows["source"], "sign": sign}
    runs = {f"run_{length}": _hashed(*(np.roll(sign, -step) for step in range(length))) for length in RUNS}
    return marks | runs | {"won": rows["win"] > 0, "new": np.full(len(sign), new)}


def _hashed(*columns: np.ndarray) -> np.ndarray:
    state = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        state = state * np.uint64(0x9E3779B97F4A7C15) + column.astype(np.uint64)
    return pd.util.hash_array(state)


# For each source, the shifts at which its stretches match those of any earlier time.
FAR_SHIFTS = """
WITH marks AS NOT MATERIALIZED (FROM read_parquet($marks, hive_partitioning = false)),
sizes AS (SELECT source, count(*) AS size FROM marks GROUP BY ALL),
rare AS (
    FROM marks SEMI JOIN (
        SELECT sign FROM marks GROUP BY ALL HAVING count(*) BETWEEN 2 AND 6 AND max(source) > min(source)
    ) USING (sign)
), votes AS (
    SELECT n.source, n.start - e.start AS shift, n.lane, e.lane, count(*) AS votes FROM rare n JOIN rare e USING (sign)
    WHERE n.source > e.source AND (n.lane <> e.lane OR n.start <> e.start) GROUP BY ALL
)
SELECT source, shift FROM votes JOIN sizes USING (source) GROUP BY source, shift, size
HAVING max(votes) >= 3 OR 10 * sum(votes) >= size
QUALIFY row_number() OVER (PARTITION BY source ORDER BY sum(votes) DESC, shift) <= 3
"""

_ROWS = """WITH marks AS NOT MATERIALIZED (
    SELECT *, time // $unit AS tick FROM read_parquet($marks, hive_partitioning = false)
)"""

# The shifts that many rare rows and runs agree on. One key in `sample` is looked at.
NEAR_SHIFTS = f"""
{_ROWS}, keyed AS (
    SELECT new, lane, tick,
           unnest([CASE WHEN won THEN sign END, {", ".join(f"run_{length}" for length in RUNS)}]) AS key
    FROM marks
), rare AS (
    FROM keyed WHERE key % $sample = 0 QUALIFY count(*) OVER (PARTITION BY key, new) <= 3
)
SELECT (n.tick - e.tick) * $unit AS shift FROM rare n JOIN rare e USING (key)
WHERE n.new AND NOT e.new AND (n.lane <> e.lane OR n.tick <> e.tick)
GROUP BY shift QUALIFY 100 * count(*) >= sum(count(*)) OVER () ORDER BY count(*) DESC, abs(shift), shift LIMIT 3
"""

# The lanes of the file that repeat an `earlier_lane` at this shift, from `start` on, the longest first. There are
# none unless one repeats a long run or, as `whole_file` says, they make up half of the file.
PAIRS = f"""
{_ROWS}, counts AS (
    SELECT new, lane, tick - new::INT * ($shift // $unit) AS tick, sign, won, count(*) AS rows, min(time) AS start
    FROM marks GROUP BY ALL
), extents AS (
    SELECT new, lane, min(tick) AS first, max(tick) AS last FROM counts GROUP BY ALL
), likeliest AS (
    -- A lane that the file itself has can repeat only its own play, and at no shift that is an ordinary duplicate.
    SELECT n.lane, e.lane AS earlier_lane FROM counts n
    JOIN (FROM counts WHERE NOT new QUALIFY count(*) OVER (PARTITION BY tick, sign) <= 4) e USING (tick, sign)
    WHERE n.new
      AND CASE WHEN n.lane = e.lane THEN $shift <> 0 ELSE e.lane NOT IN (SELECT lane FROM extents WHERE new) END
    GROUP BY n.lane, e.lane
    QUALIFY row_number() OVER (PARTITION BY n.lane ORDER BY count(*) DESC, n.lane <> e.lane, e.lane) = 1
), pairs AS (
    SELECT n.lane, p.earlier_lane, min(n.start) AS start, sum(n.rows) AS rows, sum(n.rows * n.won::INT) AS wins,
           sum(least(n.rows, coalesce(e.rows, 0))) AS same,
           sum(least(n.rows, coalesce(e.rows, 0)) * n.won::INT) AS same_wins
    FROM counts n JOIN likeliest p ON n.new AND n.lane = p.lane
    JOIN extents x ON NOT x.new AND x.lane = p.earlier_lane AND n.tick BETWEEN x.first AND x.last
    LEFT JOIN (FROM counts WHERE NOT new) e ON e.lane = p.earlier_lane AND e.tick = n.tick AND e.sign = n.sign
    GROUP BY ALL
)
SELECT lane, earlier_lane, $shift::BIGINT AS shift, start, same,
       2 * sum(same) OVER () > (SELECT sum(rows) FROM counts WHERE new)
       AND CASE WHEN $shift = 0 THEN sum(same) OVER () >= 3
                ELSE sum(same) OVER () >= 5 AND sum(same_wins) OVER () > 0 END AS whole_file
FROM pairs WHERE 2 * same >= rows AND 2 * same_wins >= wins - 1
QUALIFY whole_file OR bool_or(same_wins >= 10 AND 5 * same_wins >= 4 * wins) OVER ()
ORDER BY same DESC, lane
"""

# The earlier rows that the file would replace, as spans of each lane. `pairs` says which lanes, and at what shift.
# A file covers no gap of over a day. At the ends of what it covers, it replaces only as many rows as it has there.
# So that a re-export can mend any row, it replaces the whole of its `twin`, or of an import of its own size that it
# mostly covers, and nothing else if that has just as many rows.
# A span takes in the win rows that follow its last play.
SPANS = f"""
{_ROWS}, ticks AS (
    SELECT tick, coalesce(tick - lag(tick) OVER (ORDER BY tick) > 86400e6 / $unit, false) AS apart
    FROM (SELECT DISTINCT tick FROM marks WHERE new)
), covered AS (
    SELECT min(tick) AS first, max(tick) AS last
    FROM (SELECT tick, sum(apart::INT) OVER (ORDER BY tick) AS run FROM ticks) GROUP BY run
), earlier AS (
    SELECT lane, time, tick, source, row_number() OVER by_time AS place, lead(time) OVER by_time AS next,
           row_number() OVER (PARTITION BY lane, tick ORDER BY time) AS nth,
           count(*) OVER (PARTITION BY lane, tick) AS tied
    FROM marks WHERE NOT new WINDOW by_time AS (PARTITION BY lane ORDER BY time)
), matched AS (
    SELECT DISTINCT e.lane, e.place, e.source FROM earlier e JOIN pairs p ON p.earlier_lane = e.lane
    JOIN covered c ON e.tick + p.shift // $unit BETWEEN c.first AND c.last
    LEFT JOIN (SELECT lane, tick, count(*) AS own FROM marks WHERE new GROUP BY ALL) n
        ON n.lane = p.lane AND n.tick = e.tick + p.shift // $unit
    WHERE CASE e.tick + p.shift // $unit WHEN c.last THEN nth <= own WHEN c.first THEN tied - nth < own ELSE true END
), twins AS (
    SELECT source FROM same_size
    WHERE twin OR 2 * (SELECT count(*) FROM matched m WHERE m.source = same_size.source)
                  > (SELECT count(*) FROM marks WHERE new)
)
SELECT lane, min(time) AS first, max(greatest(time, least(next - 1, time + 3600000000))) AS last, count(*) AS rows
FROM (
    SELECT *, place - row_number() OVER (PARTITION BY lane ORDER BY place) AS run FROM earlier
    WHERE source IN (FROM twins) OR (lane, place) IN (SELECT (lane, place) FROM matched)
      AND (SELECT count(*) FILTER (new) <> count(*) FILTER (NOT new AND source IN (FROM twins)) FROM marks)
) GROUP BY lane, run ORDER BY lane, first, last
"""
