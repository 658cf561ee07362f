"""Play that a new file repeats under other ids, at other times or with coarser ones.

Rare stretches, rows and runs of rows that both sides have suggest how far the clock has moved. Each such `shift` is
then tried on all rows, which pairs the file's lanes with earlier ones. Times are compared in whole `unit`s.
"""

import numpy as np
import pandas as pd

from egm_core.ledger.duplicates import tie_ranks
from egm_core.ledger.lanes import Columns
from egm_core.logs.schema import WIN
from egm_core.logs.values.zones import QUARTER, SECOND

NEEDED = ("end", "rows", "stake", "bonus_stake", "primary_win", "bonus_win", "cash_in", "cash_out")
RUNS = (4, 12)  # rows
HOUR = 3600 * SECOND


def stretch_marks(cut: Columns, source: int) -> Columns:
    """What FAR_SHIFTS reads of the stretches of one source, or with -1 of all that are stored."""
    lane, start, end = cut["lane"], cut["start"], cut["end"]
    gap = np.where(np.roll(lane, -1) == lane, np.roll(start, -1) - end, 0)
    sign = _hashed(end - start, gap, *(cut[name] for name in NEEDED[1:]))
    return {"lane": lane, "start": start, "source": np.full(len(lane), source), "sign": sign}


def row_marks(rows: Columns, new: bool) -> Columns:
    """What the other queries read of the rows of the new file, or of the earlier ones."""
    sign, rank = _signs(rows), tie_ranks(rows["lane"], rows["timestamp"], rows["event"] != WIN)
    marks = {name: rows[name] for name in ("lane", "source", "line")} | {"time": rows["timestamp"], "rank": rank}
    runs = {f"run_{length}": _hashed(*(np.roll(sign, -step) for step in range(length))) for length in RUNS}
    return marks | runs | {"sign": sign, "won": rows["win"] > 0, "new": np.full(len(sign), new)}


def unit_of(times: np.ndarray) -> int:
    """The hour, minute, second or microsecond to which these times are given."""
    step = np.gcd.reduce(times, initial=HOUR)
    return next(size for size in (HOUR, 60 * SECOND, SECOND, 1) if step % size == 0)


def excerpt_shift(new: Columns, earlier: Columns) -> int | None:
    """The shift at which all of a few new rows are found on their own lanes, if that is unlikely to be chance.

    Steady play matches itself at many shifts. How likely that is shows in the shifts that miss by just one row.
    """
    unit = max(unit_of(rows["timestamp"]) for rows in (new, earlier))
    has_credit = not (new["rebuilt"].any() or earlier["rebuilt"].any())
    own, signs = (_hashed(_signs(rows), rows["credit"] * has_credit) for rows in (new, earlier))
    rows = set(zip(new["lane"], own, new["timestamp"] // unit, strict=True))
    found = [
        np.unique(tick - earlier["timestamp"][(earlier["lane"] == lane) & (signs == sign)] // unit)
        for lane, sign, tick in rows
    ]
    shifts, votes = np.unique(unit * np.concatenate(found), return_counts=True)
    whole = shifts[votes == len(rows)]
    luck = len(whole) - 1 + (0.2 + np.count_nonzero(votes == len(rows) - 1)) / 10
    if len(zoned := whole[whole % QUARTER == 0]):  # as a wrong zone gives, and few other shifts
        whole, luck = zoned, luck * min(unit / QUARTER, 1)
    return int(whole[0]) if len(rows) >= 3 and len(whole) == 1 and whole[0] and luck < 0.05 else None


def _signs(rows: Columns) -> np.ndarray:
    return _hashed(rows["event"], rows["amount"], rows["win"])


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
    SELECT *, (time + $phase) // $unit AS tick FROM read_parquet($marks, hive_partitioning = false)
)"""

# The rows and runs that are rare on both sides. One key in `sample` is looked at.
_RARE = f"""{_ROWS}, keyed AS (
    SELECT new, lane, time, tick,
           unnest([CASE WHEN won THEN sign END, {", ".join(f"run_{length}" for length in RUNS)}]) AS key
    FROM marks
), rare AS (
    FROM keyed WHERE key % $sample = 0 QUALIFY count(*) OVER (PARTITION BY key, new) <= 3
)"""

# How many of them agree on one shift. `phase` is what was added to the times before they were cut to the unit: half
# of one if they were rounded, and any part of one if the clock was also moved.
AGREEMENT = f"""
{_RARE} SELECT count(*) AS votes FROM rare n JOIN rare e USING (key) WHERE n.new AND NOT e.new
GROUP BY n.tick - e.tick ORDER BY votes DESC LIMIT 1
"""

# The phase that most of them fit. `side` is 1 if the new times are the coarse ones, and else -1.
PHASE = f"""
{_RARE}, gaps AS (SELECT (n.time - e.time) * $side AS gap FROM rare n JOIN rare e USING (key) WHERE n.new AND NOT e.new)
SELECT (gap % $unit + $unit) % $unit AS phase FROM gaps
ORDER BY count(*) OVER (ORDER BY gap RANGE $unit - 1 PRECEDING) DESC, phase LIMIT 1
"""

# The shifts that many of them agree on.
NEAR_SHIFTS = f"""
{_RARE}
SELECT (n.tick - e.tick) * $unit AS shift FROM rare n JOIN rare e USING (key)
WHERE n.new AND NOT e.new AND (n.lane <> e.lane OR n.tick <> e.tick)
GROUP BY shift QUALIFY 100 * count(*) >= sum(count(*)) OVER () ORDER BY count(*) DESC, abs(shift), shift LIMIT 3
"""

# The lanes of the file that repeat an `earlier_lane` at this shift, from `start` on, the longest first. There are
# none unless one repeats a long run or, as `whole_file` says, they make up half of the file. That needs a win,
# unless the shift is `proven`. Lanes that are `in_place`, as their own copies, always come too.
PAIRS = f"""
{_ROWS}, counts AS (
    SELECT new, lane, tick - new::INT * ($shift // $unit) AS tick, sign, won, count(*) AS rows, min(time) AS start
    FROM marks GROUP BY ALL
), extents AS (
    SELECT new, lane, min(tick) AS first, max(tick) AS last FROM counts GROUP BY ALL
), likeliest AS (
    -- A lane that the file itself has can repeat only its own play.
    SELECT n.lane, e.lane AS earlier_lane FROM counts n
    JOIN (FROM counts WHERE NOT new QUALIFY count(*) OVER (PARTITION BY tick, sign) <= 4) e USING (tick, sign)
    WHERE n.new AND (n.lane = e.lane OR e.lane NOT IN (SELECT lane FROM extents WHERE new))
    GROUP BY n.lane, e.lane
    QUALIFY row_number() OVER (PARTITION BY n.lane ORDER BY count(*) DESC, n.lane <> e.lane, e.lane) = 1
), pairs AS (
    SELECT n.lane, p.earlier_lane, n.lane = p.earlier_lane AND $shift = 0 AS in_place,
           min(n.start) AS start, sum(n.rows) AS rows, sum(n.rows * n.won::INT) AS wins,
           sum(least(n.rows, coalesce(e.rows, 0))) AS same,
           sum(least(n.rows, coalesce(e.rows, 0)) * n.won::INT) AS same_wins
    FROM counts n JOIN likeliest p ON n.new AND n.lane = p.lane
    JOIN extents x ON NOT x.new AND x.lane = p.earlier_lane AND n.tick BETWEEN x.first AND x.last
    LEFT JOIN (FROM counts WHERE NOT new) e ON e.lane = p.earlier_lane AND e.tick = n.tick AND e.sign = n.sign
    GROUP BY ALL
)
SELECT lane, earlier_lane, $shift::BIGINT AS shift, start, same, in_place,
       NOT in_place AND 2 * sum(same) OVER kind > (SELECT sum(rows) FROM counts WHERE new)
       AND CASE WHEN $shift = 0 THEN sum(same) OVER kind >= 3
                ELSE sum(same) OVER kind >= 5 AND ($proven OR sum(same_wins) OVER kind > 0) END AS whole_file
FROM pairs WHERE 2 * same >= rows AND 2 * same_wins >= wins - 1 WINDOW kind AS (PARTITION BY in_place)
QUALIFY in_place OR whole_file OR bool_or(same_wins >= 10 AND 5 * same_wins >= 4 * wins) OVER kind
ORDER BY same DESC, lane
"""

# The earlier rows that the file would replace, as spans of each lane. `pairs` says which lanes, and at what shift.
# A file covers no gap of over a day. It replaces each lane from its own first row to its own last: in those two ticks
# only as many rows as it has, and if they are one tick, those that it matches best. Beyond that it may have left out
# voided rows, or may just have been cut off. So it takes only rows that stood between lines that it replaces, and
# none before its own first line or after its last, in the lanes of those.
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
), placed AS (
    SELECT new, lane, time, rank, tick, sign, source, line, row_number() OVER by_time AS place,
           lead({{'time': time, 'rank': rank - 1}}) OVER by_time AS before_next,
           row_number() OVER (PARTITION BY new, lane, tick ORDER BY time, rank) AS nth,
           count(*) OVER (PARTITION BY new, lane, tick) AS tied
    FROM marks WINDOW by_time AS (PARTITION BY new, lane ORDER BY time, rank)
), bounds AS (
    SELECT lane, earlier_lane, shift // $unit AS moved, c.first AS since, c.last AS until,
           min(tick) AS first, max(tick) AS last,
           bool_or(line * $step = (SELECT min(line * $step) FROM marks WHERE new)) AS opens,
           bool_or(line * $step = (SELECT max(line * $step) FROM marks WHERE new)) AS closes
    FROM pairs JOIN marks USING (lane) JOIN covered c ON tick BETWEEN c.first AND c.last WHERE new GROUP BY ALL
), in_one_tick AS MATERIALIZED (
    -- Picked out first, or DuckDB may begin by joining all new rows to all earlier ones of the same sign.
    SELECT b.lane, earlier_lane, moved, first, sign, nth, tied, if(opens OR first = since, -1, 1) AS side
    FROM bounds b JOIN placed n ON n.new AND n.lane = b.lane AND n.tick = b.first AND n.nth <= 50
    WHERE b.first = b.last
), skips AS (
    SELECT n.lane, n.first, e.nth - n.nth AS skip, side FROM in_one_tick n
    JOIN placed e ON NOT e.new AND e.lane = n.earlier_lane AND e.tick = n.first - moved AND e.sign = n.sign
    WHERE skip BETWEEN 0 AND e.tied - n.tied GROUP BY n.lane, n.first, skip, side
    QUALIFY row_number() OVER (PARTITION BY n.lane, n.first ORDER BY count(*) DESC, side * skip) = 1
), own AS (
    SELECT e.lane, e.place, e.source, e.line FROM bounds b LEFT JOIN skips USING (lane, first)
    JOIN placed e ON NOT e.new AND e.lane = b.earlier_lane AND e.tick + moved BETWEEN b.first AND b.last
    LEFT JOIN (SELECT lane, tick, tied AS rows FROM placed WHERE new AND nth = 1) n
        ON n.lane = b.lane AND n.tick = e.tick + moved
    WHERE CASE e.tick + moved WHEN b.last THEN nth - coalesce(skip, 0) BETWEEN 1 AND rows
                              WHEN b.first THEN tied - nth < rows ELSE true END
), matched AS (
    SELECT lane, place, source FROM own UNION SELECT e.lane, e.place, e.source FROM bounds b
    JOIN placed e ON NOT e.new AND e.lane = b.earlier_lane
     AND e.tick + moved > if(opens, b.first, since) AND e.tick + moved < if(closes, b.last, until)
    JOIN (SELECT source, min(line) AS top, max(line) AS bottom FROM own GROUP BY source) USING (source)
    WHERE e.line BETWEEN top AND bottom
), twins AS (
    SELECT source FROM same_size
    WHERE twin OR 2 * (SELECT count(*) FROM matched m WHERE m.source = same_size.source)
                  > (SELECT count(*) FROM marks WHERE new)
)
SELECT lane, min(time) AS first, arg_min(rank, place) AS first_rank, max(reach).time AS last,
       max(reach).rank AS last_rank, count(*) AS rows
FROM (
    SELECT *, least(before_next, {{'time': time + {HOUR}, 'rank': 0}}) AS reach,
           place - row_number() OVER (PARTITION BY lane ORDER BY place) AS run
    FROM (FROM placed WHERE NOT new)
    WHERE source IN (FROM twins) OR (lane, place) IN (SELECT (lane, place) FROM matched)
      AND (SELECT count(*) FILTER (new) <> count(*) FILTER (NOT new AND source IN (FROM twins)) FROM marks)
) GROUP BY lane, run ORDER BY lane, first, first_rank
"""
