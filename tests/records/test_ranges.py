import random

from qagn.records.inputs import read_entries
from qagn.records.ranges import read_range, survey

LINES = ['{"a": 1}', '{"a": "cut', '{"a": [', "", "junk", '{"a":\n 1\n}', "\ufeff{}", "{}{}", "{} ]", "[1]", "{},\r"]


def test_ranges_hold_just_the_records_of_the_whole_file(write):
    generator = random.Random(0)
    for _ in range(200):
        text = "\n".join(['{"first": 1}', *generator.choices(LINES, k=12)]) + generator.choice(["", "\n"])
        path, step = write("in.jsonl", text), generator.randint(1, 40)
        found, line = [], 1
        for start in range(0, path.stat().st_size, step):
            part = survey(path, start, start + step)
            found += (entries := read_range(path, str(path), part.start, part.stop, line))
            line += part.lines
            assert len(entries) == part.records
        assert found == list(read_entries(path))


def test_a_range_that_ends_inside_an_array_has_no_survey(write):
    assert survey(write("in.json", '[\n{"a": 1},\n{"a": 2}\n]'), 0, 5) is None
