"""The core's reader of plain records, against the general one."""

import json
import random
from pathlib import Path

from msgspec.structs import replace

from qagn.records.entries import Entry
from qagn.records.plain import Texts, parse_packed
from qagn.records.record import Record

TEXTS = ["a b", "", " ", "\u2003", "é東\U0001f600", 'q"\\/', "\b\f\n\r\t\0\x7f", "\ufffd\uffff"]
VALUES = [*TEXTS, 0, -7, 10**18, 2**64, 1.5, 1e300, True, None, [], ["x", 1], {"supports": ["inner"], "a": [[{}]]}]
KEYS = ["id", "_id", "query", "question", "candidates", "supports", "context", "coreference", "answer"]
PIECES = [
    *(bytes([byte]) for byte in b'"\\{}[],:-+.0e \t\n\0\x80\xc3\xff'),
    *(rb"\ud83d", rb"\ude00", rb"\u00", rb"\u+123", rb"\x", b"NaN", b"nul", b"e99999999999999999999", b"0" * 5000),
    *(b"\xc0\xaf", b"\xed\xa0\x80", b"\xf4\x90\x80\x80", b"\xf8\x90\x80\x80", b"\xe2\x82"),
    *(b'"supports":["again"],', b'"candidates":["again"],', b'"id":5,', b'"query":"again",', rb'"\u0069d":"i",'),
]


def contents(generator):
    record = {"id": generator.choice([3, "x"]), generator.choice(["query", "question"]): "r s"}
    record |= {key: generator.choices(TEXTS, k=generator.randint(1, 3)) for key in ("candidates", "supports")}
    record |= {generator.choice(KEYS): generator.choice(VALUES) for _ in range(generator.randrange(3))}
    items = generator.sample(list(record.items()), len(record))
    text = json.dumps(dict(items), ensure_ascii=generator.random() < 0.5, indent=generator.choice([None, 1])).encode()
    for _ in range(generator.choice([0, 1, 1, 2])):
        at = generator.choice([1, generator.randrange(len(text) + 1)])
        text = text[:at] + generator.choice([b"", *PIECES]) + text[at + generator.randrange(2) :]
    return text


def test_it_gives_what_the_general_reader_gives():
    generator = random.Random(0)
    texts = [contents(generator) for _ in range(10_000)]
    texts += (Path(__file__).parent / "table.jsonl").read_bytes().splitlines()
    entries = [Entry(text, line, 0, "in.jsonl") for line, text in enumerate(texts)]
    entries += [Entry(texts[0], 1, 1, "too large"), Entry({"query": "a row"}, 1, 0, "in.csv")]
    packed = 0
    for entry, found in zip(entries, parse_packed(entries), strict=True):
        if isinstance(found, Record):
            packed += isinstance(found.supports, Texts)
            lists = {name: tuple(getattr(found, name)) for name in ("candidates", "names", "supports")}
            found = replace(found, fields=dict(found.fields), **lists)
        assert repr(found) == repr(entry.parse()), entry.content
    assert 1000 < packed < 8000


def test_packed_supports_read_like_a_tuple():
    (record,) = parse_packed(
        [Entry(b'{"query": "a", "candidates": ["b"], "supports": ["x", "\\u00e9", ""]}', 1, 0, "")]
    )
    assert (list(record.supports), record.supports[-2], record.supports[::2]) == (["x", "é", ""], "é", ("x", ""))
    assert record.supports.index("é") == 1 and "b" in record.names and record.fields.get("answer") is None
