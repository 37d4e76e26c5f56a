import gzip
import json
import random

import pytest

from qagn import _core
from qagn.records.inputs import read_entries


def split(data, sizes):
    splitter, pieces, at = _core.Splitter(), [], 0
    while at < len(data):
        pieces += splitter.feed(data[at : (at := at + sizes())])
    return pieces + splitter.finish()


def random_value(generator, depth=0):
    text = "".join(generator.choices('ab"\\{}[],\n é', k=generator.choice([0, 5, 700])))
    if depth == 3 or (depth and generator.random() < 0.5):
        return generator.choice([text, 1.5, None, True])
    values = [random_value(generator, depth + 1) for _ in range(generator.randint(0, 3))]
    return values if depth and generator.random() < 0.5 else {f"{text}{i}": value for i, value in enumerate(values)}


@pytest.mark.parametrize("indent", [None, 2, "\t"])
@pytest.mark.parametrize("array", [False, True])
def test_the_splitter_agrees_with_a_json_parser_wherever_reads_end(array, indent):
    generator = random.Random(0)
    for _ in range(40):
        values = [random_value(generator) for _ in range(generator.randint(0, 5))]
        text = json.dumps(values, indent=indent) if array else "\n".join(json.dumps(v, indent=indent) for v in values)
        pieces = split(text.encode(), lambda: generator.choice([1, 2, 7, 600]))
        assert [json.loads(piece) for piece, _, _ in pieces] == values
        assert all(piece.split(b"\n")[0] in text.encode().split(b"\n")[line - 1] for piece, line, _ in pieces)


def test_a_line_cut_anywhere_spoils_no_other():
    line = json.dumps({"id": 1, "supports": ['a "b" \\ {c', "d"], "more": {"x": [1, 2]}}).encode()
    for cut in range(1, len(line)):
        pieces = split(line[:cut] + b"\n" + line + b"\nnot json\n" + line, lambda: 9)
        assert [number for _, number, _ in pieces] == [1, 2, 3, 4]
        assert pieces[1][0] == pieces[3][0] == line


def test_a_stray_bracket_makes_one_bad_record():
    pieces = split(b'{"query": "a"}, "supports": []}\n{"x": [1]], "y": 2}\n{} {},\r\n', lambda: 3)
    assert [(text[-2:], line) for text, line, _ in pieces] == [(b"]}", 1), (b"2}", 2), (b"{}", 3), (b"{}", 3)]


def test_an_array_streams(write):
    path = write("cut.json.gz", gzip.compress(b"[" + b'{"query": "a b"},' * 200_000))
    assert next(read_entries(path)).parse().query == "a b"  # long before the fault at its end is met
