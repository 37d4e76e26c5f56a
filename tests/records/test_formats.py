import gzip
import json

import pytest

from qagn.errors import OutputError
from qagn.records.formats import Format, output_format


def test_a_name_chooses_among_the_formats_written():
    written = (Format.JSON_LINES, Format.PARQUET)
    for name in (None, "out", "out.txt", "run.2024", "a.json", "a.gz", "A.JSONL.GZ", "x.csv/out", "/dev/stdout"):
        assert output_format(name, *written) is Format.JSON_LINES
    assert output_format("a.csv.PARQ", *written) is Format.PARQUET
    for name in ("a.csv", "a.CSV.gz", "a.parquet.gz", "a.jsonl.zst", "a.tar.gz", "a.xlsx", "a.h5"):
        with pytest.raises(OutputError, match=r"JSON Lines \(.jsonl, .jsonl.gz\) or Parquet"):
            output_format(name, *written)


@pytest.mark.parametrize(
    "command",
    [
        "predict in.jsonl -o a.xlsx",
        "predict in.jsonl --summary a.yaml",
        "build in.jsonl -o a.h5.gz",
        "mask in.jsonl -o a.parquet",
        "construct --corpus in.jsonl --facts in.jsonl -o a.csv",
        "report predictions in.jsonl in.jsonl -o a.pdf",
        "export default -o m.onnx",
    ],
)
def test_every_command_refuses_the_name_of_another_format(cli, write, examples, command, tmp_path):
    write("in.jsonl", examples)
    assert f"{command.split()[-1]}: can't write" in cli(*command.split(), status=2).err
    assert [file.name for file in tmp_path.iterdir()] == ["in.jsonl"]


def test_a_gz_name_gets_gzip(predict, cli, write, examples, tmp_path):
    write("in.jsonl", examples)
    predict("in.jsonl", "-o", "a.jsonl.gz", "--summary", "summary.json.GZ")
    cli("mask", "in.jsonl", "-o", "masked.gz")
    for name in ("a.jsonl.gz", "masked.gz"):
        lines = gzip.decompress((tmp_path / name).read_bytes()).splitlines()
        assert [json.loads(line)["id"] for line in lines] == [record["id"] for record in examples]
    assert json.loads(gzip.decompress((tmp_path / "summary.json.GZ").read_bytes()))["finished"]
