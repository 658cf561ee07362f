"""The compiled parser gives what Arrow gives, or gives up."""

from datetime import datetime

import pyarrow as pa
import pyarrow.csv as arrow_csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from egm_core.logs.files.scanner import scan
from egm_core.logs.schema import ID, TIME

TYPES = {0: ID, 1: pa.timestamp("us"), 3: pa.float64(), 4: pa.int64(), 5: TIME}
MOMENTS = st.datetimes(datetime(1901, 1, 1), datetime(2099, 12, 31))
ROW = st.tuples(
    st.text("AaBb0 é", max_size=3),  # Aa and BB have the same hash
    st.builds(datetime.isoformat, MOMENTS, st.sampled_from("T "), st.sampled_from(["seconds", "milliseconds", "auto"])),
    st.text("xy", max_size=2),
    st.from_regex(r"-?[0-9]{1,7}(\.[0-9]{0,6})?|", fullmatch=True),
    st.integers(0, 10**17).map(str),
    st.builds("{}{}".format, MOMENTS.map(datetime.isoformat), st.sampled_from(["Z", "+05:30", "-04:00"])),
).map(",".join)


def by_arrow(data):
    types = {f"f{place}": kind for place, kind in TYPES.items()}
    table = arrow_csv.read_csv(
        pa.BufferReader(data),
        arrow_csv.ReadOptions(autogenerate_column_names=True),
        convert_options=arrow_csv.ConvertOptions(column_types=types, include_columns=list(types), null_values=[""]),
    )
    return [column.to_pylist() for column in table.columns]


def by_scanner(data):
    columns = scan(data, len(data.splitlines()), ",", 6, TYPES)
    return columns and [[None if value != value else value for value in column.to_pylist()] for column in columns]


@given(st.lists(ROW, min_size=1, max_size=12), st.sampled_from(["\n", "\r\n"]))
def test_a_plain_block_is_read_as_arrow_reads_it(rows, line_end):
    data = (line_end.join(rows) + line_end).encode()
    assert by_scanner(data) == by_arrow(data)


@settings(max_examples=300)
@given(st.integers(0, 140), st.sampled_from(["", *'0139-+.,: e\r\n"']))
def test_one_wrong_byte_is_never_misread(place, byte):
    text = "Aa,2020-02-28 23:59:50,x,-12.50,7,2021-12-31T10:00:00.5+01:00\n"
    text += "BB,2021-02-20 10:00:00,,,8,2021-04-30T10:00:00Z\n"
    data = (text[:place] + byte + text[place + 1 :]).encode()
    found = by_scanner(data)
    assert found is None or found == by_arrow(data)


@pytest.mark.parametrize(("distinct", "taken"), [(60_000, True), (70_000, False)])
def test_it_gives_up_on_more_ids_than_its_table_holds(distinct, taken):
    names = [f"P{number}" for number in range(distinct)] * 2
    found = scan(("\n".join(names) + "\n").encode(), len(names), ",", 1, {0: ID})
    assert (found[0].dictionary_decode().to_pylist() == names) if taken else found is None
