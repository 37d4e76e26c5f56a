import pandas
import polars
import pyarrow
import pytest

from qagn.records.frames import column_rows, frame_rows

ROWS = [
    {"id": 1, "text": "a", "supports": [{"names": ["x"]}]},
    {"id": 2, "text": None, "supports": []},
]
TABLE = pyarrow.Table.from_pylist(ROWS)
FRAMES = {
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "reader": TABLE.to_reader,
    "pandas": TABLE.to_pandas,
    "pandas, nullable": lambda: pandas.DataFrame(ROWS).convert_dtypes(),
    "pandas, indexed": lambda: pandas.DataFrame(ROWS).set_index("id"),
    "polars": lambda: polars.DataFrame(ROWS),
    "polars, lazy": lambda: polars.LazyFrame(ROWS),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_rows_are_plain_python(kind):
    assert repr(list(frame_rows(FRAMES[kind]()))) == repr(ROWS)


@pytest.mark.parametrize("other", [ROWS, ROWS[0], "text", pandas.Series(["a"]), polars.Series(["a"])])
def test_anything_else_is_no_frame(other):
    assert frame_rows(other) is None


def test_a_dict_of_equally_long_columns_has_rows():
    assert list(column_rows(TABLE.to_pydict())) == ROWS
    assert column_rows({"id": [1, 2], "text": ["a"]}) is None
    assert column_rows({"id": "ab", "text": "cd"}) is None
