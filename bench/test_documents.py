import shutil
from pathlib import Path

import pytest

from qagn.corpus.documents import read_passages
from tests import generated

GROUP = "Reading documents, in passages"
WIKI = Path(__file__).parents[1] / "examples/wiki"


def count_passages(corpus):
    return sum(1 for _ in read_passages(corpus, pytest.fail))


@pytest.mark.parametrize("count", [10_000, 100_000])
def test_json_lines(measure, tmp_path, count):
    text = "The dock was dredged in the spring, when the ferry company moved its sailings. " * 6
    rows = ({"_id": str(number), "title": f"Dock {number}", "text": text} for number in range(count))
    (corpus := tmp_path / "corpus.jsonl").write_bytes(generated.jsonl(rows))
    measure(GROUP, f"qagn, {count:,} lines of JSON", lambda: count_passages(corpus), items=count, rounds=2)


@pytest.mark.parametrize("copies", [4, 40])
def test_folder(measure, tmp_path, copies):
    for copy in range(copies):
        shutil.copytree(WIKI, tmp_path / str(copy))
    system = f"qagn, {copies} copies of the example wiki"
    measure(GROUP, system, lambda: count_passages(tmp_path), items=copies * count_passages(WIKI), rounds=2)
