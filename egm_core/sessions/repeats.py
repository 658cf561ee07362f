"""Play that a new file repeats under other ids or at other times.

A stretch's rows, money and length depend on neither ids nor the clock. Rare stretches that two files share suggest how
far the clock has moved, and each such shift is then tried on all stretches.
"""

import numpy as np

from egm_core.ledger.lanes import Columns

NEEDED = ("end", "rows", "stake", "bonus_stake", "primary_win", "bonus_win", "cash_in", "cash_out")


def marks(cut: Columns, source: int) -> Columns:
    """What SQL reads of the stretches of one source, or with -1 of all that are stored."""
    lane, start, end = cut["lane"], cut["start"], cut["end"]
    return {
        "lane": lane,
        "start": start,
        "source": np.full(len(lane), source),
        "length": end - start,
        "gap": np.where(np.roll(lane, -1) == lane, np.roll(start, -1) - end, 0).clip(min=0),
        "rows": cut["rows"],
        "rows_before": np.cumsum(cut["rows"]) - cut["rows"],
        "staked": cut["stake"] + cut["bonus_stake"],
        "won": cut["primary_win"] + cut["bonus_win"],
        "cash": cut["cash_in"] - cut["cash_out"],
    }


# A row for each lane of a source that repeats an `earlier_lane`, `shift` microseconds later, from `start` on.
# The longest comes first. `whole_file` says that most of the source is repeated at that shift.
SQL = """
WITH marks AS NOT MATERIALIZED (
    SELECT *, hash(length, rows, staked, won, cash) AS sign FROM read_parquet($marks, hive_partitioning = false)
), new AS (
    SELECT * FROM marks WHERE source >= 0
), lanes AS (
    SELECT source, lane, sum(rows) AS lane_rows, sum(sum(rows)) OVER (PARTITION BY source) AS file_rows
    FROM new GROUP BY source, lane
), rare AS (
    SELECT * FROM marks SEMI JOIN (
        SELECT sign, gap FROM marks SEMI JOIN new USING (sign, gap) GROUP BY ALL HAVING count(*) BETWEEN 2 AND 6
    ) USING (sign, gap)
), shifts AS (
    SELECT n.source, n.start - e.start AS shift FROM rare n JOIN rare e USING (sign, gap) WHERE n.source > e.source
    GROUP BY n.source, shift QUALIFY row_number() OVER (PARTITION BY n.source ORDER BY sum(n.rows) DESC, shift) <= 8
    UNION SELECT source, 0 FROM lanes
), pairs AS (
    SELECT n.source, n.lane, e.lane AS earlier_lane, shift, min(n.start) AS start, sum(n.rows) AS rows,
           sum(n.won) AS won, count(*) AS stretches, max(n.rows_before + n.rows) - min(n.rows_before) AS spanned
    FROM new n JOIN shifts USING (source)
    JOIN marks e ON e.sign = n.sign AND e.start = n.start - shift AND e.source < n.source
    GROUP BY ALL
), judged AS (
    -- A lane that the file itself has can repeat only its own play, and at no shift that is an ordinary duplicate.
    SELECT pairs.*, file_rows, stretches >= 3 AND rows >= 20 AND won > 0 AND 2 * rows >= spanned AS long_run
    FROM pairs JOIN lanes USING (source, lane)
    WHERE CASE WHEN lane = earlier_lane THEN shift <> 0
               ELSE (source, earlier_lane) NOT IN (SELECT (source, lane) FROM lanes) END
      AND (long_run OR 2 * rows >= lane_rows)
    QUALIFY row_number() OVER (PARTITION BY source, lane, shift ORDER BY rows DESC, earlier_lane) = 1
)
SELECT source, lane, earlier_lane, shift, start,
       2 * sum(rows) OVER shifted >= file_rows
       AND CASE WHEN shift = 0 THEN sum(rows) OVER shifted >= 3
                ELSE sum(rows) OVER shifted >= 8 AND sum(won) OVER shifted > 0 END AS whole_file
FROM judged WINDOW shifted AS (PARTITION BY source, shift)
QUALIFY whole_file OR bool_or(long_run) OVER shifted
ORDER BY rows DESC, lane
"""
