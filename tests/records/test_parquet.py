import io

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from qagn.errors import InputError
from qagn.records.files import file_states
from qagn.records.inputs import read_entries

RECORD = {"query": "country x", "candidates": ["a", "b"], "supports": ["X is in A."]}


def parquet(*ids, **columns):
    table = pa.Table.from_pylist([RECORD | {"id": record_id} for record_id in ids])
    for name, column in columns.items():
        table = table.append_column(name, column)
    pq.write_table(table, file := io.BytesIO())
    return file.getvalue()


def test_every_parquet_file_of_a_folder_is_read_once_with_its_partitions(predict, write, tmp_path):
    for name in ("000000_0", "a.parquet", "b.PARQUET", "c.parq", "lang=en%2Fgb/0", "lang=__HIVE_DEFAULT_PARTITION__/0"):
        write(f"data/{name}" if "/" not in name else f"data/{name}.parquet", parquet(name[:6]))
    write("elsewhere/d.parquet", parquet("linked"))
    write("data/_temporary/e.parquet", parquet("unfinished"))
    for name, content in [("_SUCCESS", ""), (".a.parquet.crc", "x"), ("README.md", "x"), ("done", "")]:
        write(f"data/{name}", content)
    for name, target in [("more", "../elsewhere"), ("loop", "."), ("current", "lang=en%2Fgb")]:
        (tmp_path / "data" / name).symlink_to(target)
    rows = predict.rows("data", "--keep", "lang")
    assert [row["id"] for row in rows] == ["000000", "a.parq", "b.PARQ", "c.parq", "lang=_", "lang=e", "linked"]
    assert [row["lang"] for row in rows if "lang" in row] == [None, "en/gb"]

    before = file_states([tmp_path / "data"])
    write("elsewhere/d.parquet", parquet("changed"))
    assert file_states([tmp_path / "data"]) != before  # or a stopped job would resume on other rows


@pytest.mark.parametrize(
    ("name", "message"),
    [("b.jsonl", "b.jsonl: is not Parquet"), ("b.parq", "b.parq: the Parquet"), ("_delta_log/0.json", "Delta table")],
)
def test_a_folder_with_a_file_that_would_be_passed_over_is_refused(cli, write, name, message):
    write("data/a.parquet", parquet(1))
    write(f"data/{name}", [RECORD])
    assert message in cli("mask", "data", status=2).err


def test_a_broken_link_in_a_folder_is_refused(write, tmp_path):
    write("data/a.parquet", parquet(1))
    (tmp_path / "data/b.parquet").symlink_to("gone")
    with pytest.raises(InputError, match="No such file"):
        list(read_entries(tmp_path / "data"))


def test_no_value_ends_the_job(predict, write):
    columns = {
        "at": pa.array([1, None, 0], pa.timestamp("ns")),
        "zoned": pa.array([1] * 3, pa.timestamp("ns", "Mars/Olympus")),
        "took": pa.array([1_500_000_001] * 3, pa.duration("ns")),
        "time": pa.array([1] * 3, pa.time64("ns")),
        "never": pa.array([2**62] * 3, pa.timestamp("ms")),
        "day": pa.array([3_000_000] * 3, pa.date32()),
        "nested": pa.array([[{"at": 1}]] * 3, pa.list_(pa.struct({"at": pa.timestamp("ns")}))),
        "keyed": pa.array([[("k", 1)]] * 3, pa.map_(pa.string(), pa.duration("ns"))),
        "note": pa.array([b"a", b"caf\xe9", b"c"]).view(pa.string()),
    }
    keep = [argument for name in columns for argument in ("--keep", name)]
    rows = predict.rows(write("in.parquet", parquet(1, 2, 3, **columns)), *keep, status=1)
    assert [(row["id"], row.get("code")) for row in rows] == [(1, None), (2, "not_utf8"), (3, None)]
    assert rows[0]["at"][-18:] == "00:00:00.000000001" and rows[0]["nested"] == [{"at": rows[0]["at"]}]
    assert rows[0]["day"] == "10183-09-21" and rows[1]["note"] == "caf\ufffd"
